package fits

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/astrogo/fitsio"
)

// Card is one keyword to write. Its value is a string, bool, int or float64.
type Card struct {
	Key     string
	Value   any
	Comment string
}

// Writer writes one FITS file: a primary header, its float32 data piece by
// piece, then any binary tables.
type Writer struct {
	out     io.Writer
	file    *fitsio.File
	buffer  []byte
	written int // bytes of primary data
}

// NewWriter writes the primary header of float32 data with the given axes.
func NewWriter(out io.Writer, axes []int, cards []Card) (*Writer, error) {
	header := fitsio.NewHeader(nil, fitsio.IMAGE_HDU, int(Float32), axes)
	if err := appendCards(header, cards); err != nil {
		return nil, err
	}
	primary, err := fitsio.NewPrimaryHDU(header)
	if err != nil {
		return nil, err
	}
	file, err := fitsio.Create(out)
	if err != nil {
		return nil, err
	}
	// The HDU has no pixels, so this writes the header alone.
	return &Writer{out: out, file: file}, file.Write(primary)
}

// WriteFloats appends to the primary data.
func (w *Writer) WriteFloats(values []float32) error {
	w.buffer = w.buffer[:0]
	for _, value := range values {
		w.buffer = binary.BigEndian.AppendUint32(w.buffer, math.Float32bits(value))
	}
	w.written += len(w.buffer)
	_, err := w.out.Write(w.buffer)
	return err
}

// EndData pads the primary data. Call it once, before any table.
func (w *Writer) EndData() error {
	_, err := w.out.Write(make([]byte, (blockSize-w.written%blockSize)%blockSize))
	return err
}

// appendCards adds cards, with their text made safe: fitsio writes it as it comes.
func appendCards(header *fitsio.Header, cards []Card) error {
	const maxText = 66 // what fitsio fits on one card
	converted := make([]fitsio.Card, len(cards))
	for i, card := range cards {
		switch value := card.Value.(type) {
		case string:
			text := ascii(value)
			for len(text)+strings.Count(text, "'") > maxText {
				text = text[:min(len(text)-1, maxText)]
			}
			card.Value = strings.ReplaceAll(text, "'", "''")
		case float64:
			if math.IsNaN(value) || math.IsInf(value, 0) {
				return fmt.Errorf("%s cannot be %v in a FITS header", card.Key, value)
			}
		}
		converted[i] = fitsio.Card{Name: card.Key, Value: card.Value, Comment: ascii(card.Comment)}
	}
	return header.Append(converted...)
}

// History returns the cards for lines of history.
func History(lines ...string) []Card {
	cards := make([]Card, len(lines))
	for i, line := range lines {
		cards[i] = Card{Key: "HISTORY", Comment: line}
	}
	return cards
}

// ascii replaces the characters that FITS does not allow.
func ascii(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == 'µ' || r == 'μ':
			return 'u'
		case notPrintable(r):
			return '?'
		}
		return r
	}, text)
}
