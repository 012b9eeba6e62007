package fits

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// IsTable reports whether the HDU is a binary table. A3DTABLE is AIPS's name
// from before the standard.
func (h *HDU) IsTable() bool {
	kind := h.Text("XTENSION")
	return kind == "BINTABLE" || kind == "A3DTABLE"
}

// Table is the layout of a binary table. Row r is the RowSize bytes at offset
// r*RowSize of the HDU's data.
type Table struct {
	*HDU
	Rows, RowSize int

	columns map[string]*Column
}

// Column is one field of a table's rows. A nil Column stands for one that is
// absent, and reads as empty.
type Column struct {
	Unit   string
	Number int // of its keywords, such as TFORMn

	count, offset int
	encoding      Encoding // with Bitpix 0 unless the elements are numbers
	pointer       Bitpix   // for an array on the heap, the type of its length and offset
}

// columnForm matches TFORM: a count, a type, and for arrays on the heap their type.
var columnForm = regexp.MustCompile(`^(\d{0,9})([PQ]?)([LXBIJKAEDCM])`)

// columnTypes gives an element's width in bits and the type of its numbers.
var columnTypes = map[string]struct {
	bits   int
	number Bitpix
}{
	"L": {8, 0}, "X": {1, 0}, "A": {8, 0}, "B": {8, 8}, "I": {16, 16}, "J": {32, 32}, "K": {64, 64},
	"E": {32, -32}, "D": {64, -64}, "C": {64, 0}, "M": {128, 0},
}

// Table returns the layout of a binary table.
func (h *HDU) Table() (*Table, error) {
	fields := h.Int("TFIELDS", -1)
	if !h.IsTable() || len(h.Axes) != 2 || h.Int("GCOUNT", 1) != 1 || fields < 0 || fields > maxColumns {
		return nil, fmt.Errorf("%w: extension %q is not a binary table", ErrMalformed, h.Text("EXTNAME"))
	}
	table := &Table{HDU: h, RowSize: h.Axes[0], Rows: h.Axes[1], columns: map[string]*Column{}}
	offset := 0
	for n := 1; n <= fields; n++ {
		form := columnForm.FindStringSubmatch(strings.ToUpper(h.Text(Indexed("TFORM", n))))
		if form == nil {
			return nil, h.badValue(Indexed("TFORM", n))
		}
		count, err := strconv.Atoi(form[1])
		if err != nil {
			count = 1
		}
		element := columnTypes[form[3]]
		column := &Column{Unit: h.Text(Indexed("TUNIT", n)), Number: n, count: count, offset: offset, encoding: Encoding{
			element.number, h.Float(Indexed("TSCAL", n), 1), h.Float(Indexed("TZERO", n), 0), math.NaN(),
		}}
		if form[2] != "" {
			column.pointer, column.count = map[string]Bitpix{"P": 32, "Q": 64}[form[2]], 0
			element.bits = 2 * int(column.pointer)
		}
		offset += (count*element.bits + 7) / 8
		if count > 0 {
			table.columns[strings.ToUpper(h.Text(Indexed("TTYPE", n)))] = column
		}
	}
	if offset > table.RowSize || (table.RowSize == 0 && table.Rows > 0) {
		return nil, fmt.Errorf("%w: the columns of table %q do not fit its rows", ErrMalformed, h.Text("EXTNAME"))
	}
	return table, nil
}

// Column returns the column of a name in capitals, or nil.
func (t *Table) Column(name string) *Column { return t.columns[name] }

// Parameters returns the columns that hold one number, in order, as if they were
// the parameters of random groups.
func (t *Table) Parameters() ([]Parameter, error) {
	var parameters []Parameter
	for name, c := range t.columns {
		if err := t.CheckNumbers(Indexed("TSCAL", c.Number), Indexed("TZERO", c.Number)); err != nil {
			return nil, err
		}
		if c.count == 1 && c.encoding.Bitpix != 0 {
			parameters = append(parameters, Parameter{name, c.encoding.Bitpix, c.offset, c.encoding.Scale, c.encoding.Zero})
		}
	}
	slices.SortFunc(parameters, func(a, b Parameter) int { return a.offset - b.offset })
	return parameters, nil
}

// ReadRows returns the bytes of each row. It is for small tables; read large
// ones in pieces with ReadData.
func (t *Table) ReadRows() ([][]byte, error) {
	// The buffer grows as the data arrive, since a gzipped file's length is only a claim.
	var data []byte
	for size := t.Rows * t.RowSize; len(data) < size; {
		done, more := len(data), min(size-len(data), max(len(data), 1<<20))
		data = slices.Grow(data, more)[:done+more]
		if err := t.ReadData(data[done:], int64(done)); err != nil {
			return nil, err
		}
	}
	rows := make([][]byte, t.Rows)
	for r := range rows {
		rows[r] = data[r*t.RowSize:][:t.RowSize]
	}
	return rows, nil
}

// Len is the number of elements in a row.
func (c *Column) Len() int {
	if c == nil {
		return 0
	}
	return c.count
}

// Layout returns the column's place in a row, in bytes, and how its numbers are
// stored. The encoding's Bitpix is 0 if it holds none.
func (c *Column) Layout() (offset int, encoding Encoding) {
	if c.Len() == 0 {
		return 0, Encoding{}
	}
	return c.offset, c.encoding
}

// Float returns element i in a row, or fallback if there is no such finite number.
func (c *Column) Float(row []byte, i int, fallback float64) float64 {
	if i >= c.Len() || c.encoding.Bitpix == 0 {
		return fallback
	}
	value := c.encoding.Physical(c.encoding.Value(row[c.offset+i*c.encoding.Size():]))
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return fallback
	}
	return value
}

// Bits returns the first eight elements of a column of bits, or of numbers that
// stand for bits, from the highest bit down, or fallback if the column is absent.
func (c *Column) Bits(row []byte, fallback byte) (bits byte) {
	switch {
	case c.Len() == 0:
		return fallback
	case c.encoding.Bitpix == 0:
		return row[c.offset]
	}
	for i := range 8 {
		if c.Float(row, i, 0) != 0 {
			bits |= 0x80 >> i
		}
	}
	return bits
}

// Text returns the characters in a row, without padding.
func (c *Column) Text(row []byte) string {
	if c.Len() == 0 || c.encoding.Bitpix != 0 {
		return ""
	}
	return printable(string(row[c.offset:min(len(row), c.offset+c.count)]))
}
