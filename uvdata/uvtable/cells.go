package uvtable

import (
	"bytes"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// separators are tried in this order. A space stands for any run of spaces and tabs.
const separators = ";\t,| "

// cutLine splits off the first line, which ends in LF, CRLF or CR.
func cutLine(text []byte) (line, rest []byte) {
	for i, c := range text {
		if c <= '\r' && (c == '\n' || c == '\r') {
			if c == '\r' && i+1 < len(text) && text[i+1] == '\n' {
				return text[:i], text[i+2:]
			}
			return text[:i], text[i+1:]
		}
	}
	return text, nil
}

// content returns a line from its first character that is no padding, quote or
// separator. It is empty for a blank row.
func content(line []byte) []byte {
	if len(line) > 0 && line[0] >= '-' && line[0] <= '9' { // most rows
		return line
	}
	return bytes.TrimLeft(line, separators+"\"\u00a0\ufeff\x1a")
}

// spreadsheetError matches a cell such as #N/A, which is a missing value and no comment.
var spreadsheetError = regexp.MustCompile(`^#(N/A|DIV/0!|VALUE!|REF!|NUM!|NULL!|NAME\?)`)

// isComment takes the content of a line.
func isComment(text []byte) bool {
	return len(text) > 0 && (text[0] == '#' && !spreadsheetError.Match(text) || text[0] == '%' || text[0] == '!' || bytes.HasPrefix(text, []byte("//")))
}

// printable drops what a terminal would act on.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r != '\t' && unicode.IsSpace(r):
			return ' '
		case r != '\t' && !unicode.IsPrint(r):
			return -1
		}
		return r
	}, text)
}

// split appends a line's cells, without their padding and quotes. A # after a
// space starts a comment.
func split(cells [][]byte, line []byte, separator byte) [][]byte {
	start, quoted := 0, false
	add := func(end int) {
		if cell := line[start:end]; len(cell) > 0 || separator != ' ' {
			if len(cell) > 0 && (cell[0] <= '"' || cell[0] > '~' || cell[len(cell)-1] <= '"' || cell[len(cell)-1] > '~') {
				cell = bytes.TrimSpace(bytes.Trim(bytes.TrimSpace(cell), `"`))
			}
			cells = append(cells, cell)
		}
		start = end + 1
	}
	for i, c := range line {
		switch {
		case c > '#' && c != separator:
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == separator || (c == '\t' && separator == ' '):
			add(i)
		case c == '#' && i > 0 && line[i-1] == ' ' && !spreadsheetError.Match(line[i:]):
			add(i)
			return cells
		}
	}
	add(len(line))
	return cells
}

// filled returns the number of cells without the empty ones at the end.
func filled[T string | []byte](cells []T) int {
	for len(cells) > 0 && len(cells[len(cells)-1]) == 0 {
		cells = cells[:len(cells)-1]
	}
	return len(cells)
}

var (
	otherSpellings = strings.NewReplacer(",", ".", "−", "-", "d", "e", "D", "e")
	missingValues  = []string{"", "na", "n/a", "null", "none", "-", "--", "-nan"}
)

// parseNumber also takes a decimal comma and Fortran's exponents. A missing value is NaN.
func parseNumber(cell []byte) (value float64, ok bool) {
	if value, err := strconv.ParseFloat(string(cell), 64); err == nil {
		return value, true
	}
	if value, err := strconv.ParseFloat(otherSpellings.Replace(string(cell)), 64); err == nil {
		return value, true
	}
	return math.NaN(), spreadsheetError.Match(cell) || slices.Contains(missingValues, strings.ToLower(string(cell)))
}

func countNumbers(cells [][]byte) (count int) {
	for _, cell := range cells {
		if value, _ := parseNumber(cell); !math.IsNaN(value) {
			count++
		}
	}
	return count
}
