// Package fitstest builds FITS files byte by byte for tests, odd and broken
// ones included. It shares no code with package fits.
package fitstest

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// HDU returns a header and its data, both padded. A card is "KEY=value" or
// starts with HISTORY. A later card replaces an earlier one of its key, and a
// bare "KEY" removes it. The data are written big-endian, one after another.
func HDU(cards []string, data ...any) []byte {
	var lines []string
	for _, card := range cards {
		key, value, set := strings.Cut(card, "=")
		i := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line[:8]) == key })
		line := fmt.Sprintf("%-8s= %20s", key, value)
		switch {
		case strings.HasPrefix(card, "HISTORY"):
			lines = append(lines, card)
		case i >= 0 && set:
			lines[i] = line
		case i >= 0:
			lines = slices.Delete(lines, i, i+1)
		case set:
			lines = append(lines, line)
		}
	}
	var out []byte
	for _, line := range append(lines, "END") {
		out = append(append(out, line...), bytes.Repeat([]byte{' '}, 80-len(line))...)
	}
	return pad(append(pad(out, ' '), encode(data)...), 0)
}

func pad(data []byte, fill byte) []byte {
	return append(data, bytes.Repeat([]byte{fill}, (2880-len(data)%2880)%2880)...)
}

func encode(values []any) (out []byte) {
	for _, value := range values {
		if text, ok := value.(string); ok {
			value = []byte(text)
		}
		var err error
		if out, err = binary.Append(out, binary.BigEndian, value); err != nil {
			panic(err)
		}
	}
	return out
}

// Primary returns the cards that open a file.
func Primary(bitpix int, axes ...int) []string {
	cards := []string{"SIMPLE=T", fmt.Sprint("BITPIX=", bitpix), fmt.Sprint("NAXIS=", len(axes))}
	for i, length := range axes {
		cards = append(cards, fmt.Sprintf("NAXIS%d=%d", i+1, length))
	}
	return cards
}

// Table returns a binary table. Each column is "NAME:TFORM".
func Table(name string, columns, extra []string, rows ...[]any) []byte {
	cards := []string{
		"XTENSION='BINTABLE'", "BITPIX=8", "NAXIS=2", fmt.Sprint("NAXIS1=", len(encode(rows[0]))), fmt.Sprint("NAXIS2=", len(rows)),
		"PCOUNT=0", "GCOUNT=1", fmt.Sprint("TFIELDS=", len(columns)), "EXTNAME='" + name + "'",
	}
	for i, column := range columns {
		label, form, _ := strings.Cut(column, ":")
		cards = append(cards, fmt.Sprintf("TTYPE%d='%s'", i+1, label), fmt.Sprintf("TFORM%d='%s'", i+1, form))
	}
	return HDU(append(cards, extra...), slices.Concat(rows...)...)
}

// Gzip compresses a file.
func Gzip(data []byte) []byte {
	var out bytes.Buffer
	stream := gzip.NewWriter(&out)
	_, _ = stream.Write(data) // a buffer cannot fail
	_ = stream.Close()
	return out.Bytes()
}

// Save writes a temporary file, under a name that does not give its format away.
func Save(tb testing.TB, parts ...[]byte) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "input.dat")
	if err := os.WriteFile(path, slices.Concat(parts...), 0o600); err != nil {
		tb.Fatal(err)
	}
	return path
}
