package uvtable

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/visage/visage/uvdata"
)

const (
	leastColumns = 4 // u, v and a complex number
	maxHeadLines = 10_000
	maxHeadWidth = 4096 // bytes of a line that may name the columns or state facts
	maxHeaders   = 20   // lines that look like one
)

// head is the top of a table.
type head struct {
	lines   []string // those above the first row of numbers
	first   []byte   // that row; nil if there is none
	headers []int    // the indices of the lines that may name the columns, the likeliest first
	header  string   // the one that does, if any
	// body is the text that holds the rows, and skipped the number of lines before it.
	body    []byte
	skipped int
}

// splitHead finds the headers and the first row in the first chunk of a file.
func splitHead(text []byte) *head {
	h := &head{body: text}
	var comments []int
	for len(text) > 0 && len(h.lines) < maxHeadLines {
		line, rest := cutLine(text)
		named, comment := len(h.headers)+len(comments) > 0, isComment(content(line))
		if !named && bytes.IndexByte(line, 0) >= 0 || len(h.headers)+len(comments) == maxHeaders || bytes.HasPrefix(line, []byte("SIMPLE  =")) {
			break
		}
		if !comment && isRow(line, named) {
			h.first = line
			break
		}
		h.lines, text = append(h.lines, printable(string(line[:min(len(line), maxHeadWidth)]))), rest
		switch i := len(h.lines) - 1; {
		case len(line) > maxHeadWidth || !isHeader(h.lines[i]):
		case comment:
			comments = append(comments, i)
		default:
			h.headers = append(h.headers, i)
		}
	}
	h.headers = slices.Concat(comments, h.headers)
	slices.Reverse(h.headers)
	return h
}

// skip moves the start of the body down to a line, counted from 0.
func (h *head) skip(line int) {
	for ; h.skipped < line; h.skipped++ {
		_, h.body = cutLine(h.body)
	}
}

// isRow reports whether a line is mostly numbers. Under a header it may hold any text besides.
func isRow(line []byte, underHeader bool) bool {
	return slices.ContainsFunc([]byte(separators), func(separator byte) bool {
		cells := split(nil, line, separator)
		numbers := countNumbers(cells)
		return numbers >= leastColumns && (underHeader || 3*numbers >= 2*filled(cells))
	})
}

func (h *head) isTable() bool { return h.first != nil || len(h.headers) > 0 }

var headerLead = regexp.MustCompile(`(?i)^ *("?)[#%!/]+ *(?:columns?\b:?\s*)?`)

// readings returns the ways to cut a line into headings: at a separator, and into words.
func readings(line string, separator byte) (all [][]name) {
	line = headerLead.ReplaceAllString(line, "$1")
	var cells []string
	for _, cell := range split(nil, []byte(line), separator) {
		cells = append(cells, string(cell))
	}
	if separator == ' ' {
		cells = nil
	}
	// A spreadsheet may have put a whole comment into one pair of quotes.
	if strings.Count(line, `"`) == 2 {
		line = strings.ReplaceAll(line, `"`, "")
	}
	for _, texts := range [][]string{cells[:filled(cells)], heading.FindAllString(line, -1)} {
		names := make([]name, len(texts))
		for i, text := range texts {
			names[i] = parseName(text)
		}
		all = append(all, names)
	}
	return all
}

func has(names []name, wanted ...role) bool {
	return slices.ContainsFunc(names, func(n name) bool { return slices.Contains(wanted, n.role) })
}

// isHeader reports whether a line names u and v. A comment must name the values
// too, or it may be prose.
func isHeader(line string) bool {
	if !strings.ContainsAny(line, "uU") || !strings.ContainsAny(line, "vV") || isHistory(line) {
		return false
	}
	comment := isComment(content([]byte(line)))
	for _, separator := range []byte(separators) {
		if separator != ' ' && strings.IndexByte(line, separator) < 0 {
			continue
		}
		for _, names := range readings(line, separator) {
			if has(names, uCoordinate) && has(names, vCoordinate) && (!comment || has(names, realPart, imaginaryPart, amplitude, phase)) {
				return true
			}
		}
	}
	return false
}

func isHistory(line string) bool {
	return strings.HasPrefix(strings.TrimLeft(line, `#" `), historyMark)
}

// columns returns the separator, and a name for each column.
func (h *head) columns() (byte, []name, error) {
	if h.first == nil {
		return 0, nil, fmt.Errorf("%w: it has no row of at least %d numbers near its top", uvdata.ErrNoData, leastColumns)
	}
	width := 0
	for _, separator := range []byte(separators) {
		cells := split(nil, h.first, separator)
		if countNumbers(cells) < leastColumns {
			continue
		}
		if width = filled(cells); len(h.headers) == 0 && width == len(classic) {
			h.skip(len(h.lines))
			return separator, slices.Clone(classic), nil
		}
		for _, i := range h.headers {
			if names := align(h.lines[i], separator, cells); names != nil {
				h.header = h.lines[i]
				h.skip(i + 1)
				h.takeUnits(names, separator)
				return separator, names, nil
			}
		}
	}
	if len(h.headers) == 0 {
		return 0, nil, fmt.Errorf("%w what its %d columns hold; put a header row above them, such as \"u[m] v[m] Re Im weight\"", ErrUnstated, width)
	}
	return 0, nil, fmt.Errorf("%w: the names in line %d do not match the %d columns of line %d; give each column one name",
		ErrMalformed, h.headers[0]+1, width, len(h.lines)+1)
}

// align returns a name from a header for each cell of a row, or nil if they do not pair up.
func align(header string, separator byte, cells [][]byte) []name {
	width := filled(cells)
	for i, names := range readings(header, separator) {
		// Prose may stand in front of the names. Cut into words, they cannot name empty cells.
		if prose := len(names) - width; prose > 0 && (i > 0 || len(names) > len(cells)) &&
			!slices.ContainsFunc(names[:prose], func(n name) bool { return n.role > unused && n.role <= sigma }) {
			names = names[prose:]
		}
		if len(names) >= width && len(names) <= len(cells) && has(names, uCoordinate) && has(names, vCoordinate) {
			return names
		}
	}
	return nil
}

// classic is what frank, galario and uvplot keep in five columns without a header.
var classic = []name{{"u", uCoordinate, "", ""}, {"v", vCoordinate, "", ""}, {"Re", realPart, "", ""}, {"Im", imaginaryPart, "", ""}, {"weight", weight, "", ""}}

// takeUnits reads a row of units right under the header, if there is one.
func (h *head) takeUnits(names []name, separator byte) {
	if h.skipped == len(h.lines) {
		return
	}
	cells := split(nil, []byte(headerLead.ReplaceAllString(h.lines[h.skipped], "$1")), separator)
	unit := func(i int) string { return strings.Join(words(string(cells[i])), "") }
	if len(cells) < len(names) || !isUnit(unit(slices.IndexFunc(names, func(n name) bool { return n.role == uCoordinate }))) {
		return
	}
	for i := range names {
		if names[i].unit == "" {
			names[i].unit = unit(i)
		}
	}
	h.skip(h.skipped + 1)
}
