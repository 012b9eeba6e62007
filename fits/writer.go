package fits

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/astrogo/fitsio"

	"github.com/visage/visage/internal/memory"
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
	buffer  []byte
	written int // bytes of data since the last header
}

// NewWriter writes the primary header of float32 data with the given axes.
func NewWriter(out io.Writer, axes []int, cards []Card) (*Writer, error) {
	w := &Writer{out: out}
	return w, w.writeHeader(Card{"SIMPLE", true, ""}, Float32, axes, cards)
}

func (w *Writer) writeHeader(first Card, bitpix Bitpix, axes []int, cards []Card) error {
	all := []Card{first, {"BITPIX", int(bitpix), ""}, {"NAXIS", len(axes), ""}}
	for i, length := range axes {
		all = append(all, Card{Indexed("NAXIS", i+1), length, ""})
	}
	header := new(fitsio.Header)
	if err := appendCards(header, append(append(all, cards...), Card{Key: "END"})); err != nil {
		return err
	}
	text := header.Text()
	_, err := io.WriteString(w.out, text+strings.Repeat(" ", padding(len(text))))
	return err
}

func padding(size int) int { return (blockSize - size%blockSize) % blockSize }

// WriteFloats appends to the primary data.
func (w *Writer) WriteFloats(values []float32) error {
	buffer := memory.Resized(w.buffer, 4*len(values))
	for i, value := range values {
		binary.BigEndian.PutUint32(buffer[4*i:4*i+4], math.Float32bits(value))
	}
	w.buffer, w.written = buffer, w.written+len(buffer)
	_, err := w.out.Write(buffer)
	return err
}

// EndData pads the primary data. Call it once, before any table.
func (w *Writer) EndData() error {
	_, err := w.out.Write(make([]byte, padding(w.written)))
	w.written = 0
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
