package fits

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

const (
	cardSize  = 80
	blockSize = 2880
)

// Header holds an HDU's cards. A value is parsed only when it is asked for, so
// a malformed card that nobody needs does no harm. Of two cards with one
// keyword, the first counts.
type Header struct {
	History []string
	values  map[string]string
}

// add takes one 80-byte card.
func (h *Header) add(card string) {
	key := strings.ToUpper(strings.TrimSpace(card[:8]))
	if key == "HISTORY" {
		h.History = append(h.History, strings.TrimSpace(card[8:]))
	} else if card[8] == '=' && !h.Has(key) {
		h.values[key] = card[9:]
	}
}

// Inherit takes from another header those of the keywords that h lacks.
func (h *Header) Inherit(other *Header, keys ...string) {
	for _, key := range keys {
		if other.Has(key) && !h.Has(key) {
			h.values[key] = other.values[key]
		}
	}
}

// Has reports whether the keyword is present.
func (h *Header) Has(key string) bool {
	_, ok := h.values[key]
	return ok
}

// Text returns a value without its quotes, comment and padding, or "" if the
// keyword is absent.
func (h *Header) Text(key string) string {
	value, quoted := strings.CutPrefix(strings.TrimSpace(h.values[key]), "'")
	if !quoted {
		value, _, _ = strings.Cut(value, "/")
		return printable(value)
	}
	const doubledQuote = "\x01"
	value, _, _ = strings.Cut(strings.ReplaceAll(value, "''", doubledQuote), "'")
	return printable(strings.ReplaceAll(value, doubledQuote, "'"))
}

// Float returns a finite number, or fallback if the keyword is absent or holds none.
func (h *Header) Float(key string, fallback float64) float64 {
	return parseFloat(h.Text(key), fallback)
}

// Int is Float for whole numbers.
func (h *Header) Int(key string, fallback int) int {
	value := h.Float(key, math.NaN())
	if value != math.Trunc(value) || math.Abs(value) > 1<<53 {
		return fallback
	}
	return int(value)
}

// CheckNumbers fails if one of the keywords has a value that is not a number.
// Use it where a fallback would give a wrong result.
func (h *Header) CheckNumbers(keys ...string) error {
	for _, key := range keys {
		if h.Text(key) != "" && math.IsNaN(h.Float(key, math.NaN())) {
			return h.badValue(key)
		}
	}
	return nil
}

func (h *Header) badValue(key string) error {
	if !h.Has(key) {
		return fmt.Errorf("%w: %s is missing", ErrMalformed, key)
	}
	return fmt.Errorf("%w: %s cannot be %q", ErrMalformed, key, h.Text(key))
}

// Bool reports whether the value is T.
func (h *Header) Bool(key string) bool { return h.Text(key) == "T" }

// Indexed returns a numbered keyword, such as NAXIS2.
func Indexed(key string, n int) string { return key + strconv.Itoa(n) }

var fortranExponent = strings.NewReplacer("D", "E", "d", "E")

func parseFloat(text string, fallback float64) float64 {
	value, err := strconv.ParseFloat(fortranExponent.Replace(text), 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return fallback
	}
	return value
}

// printable trims text and ends it at the first byte that FITS does not allow:
// some writers leave junk behind a terminator.
func printable(text string) string {
	if end := strings.IndexFunc(text, notPrintable); end >= 0 {
		text = text[:end]
	}
	return strings.TrimSpace(text)
}

func notPrintable(r rune) bool { return r < ' ' || r > '~' }
