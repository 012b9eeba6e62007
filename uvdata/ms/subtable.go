package ms

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"unicode"

	"github.com/visage/visage/internal/casatable"
)

// A value may be stored once for any number of rows, so a small file can
// announce a huge table. These limits are for each subtable.
const (
	maxSubtableRows   = 1 << 20
	maxSubtableValues = 1 << 24
)

// subtable reads single cells. After the first fault it returns zeros.
type subtable struct {
	*casatable.Table
	cursor casatable.Cursor
	name   string
	values int // read so far
	err    error
}

// eachRow calls visit for each row of a subtable.
func eachRow(folder fs.FS, name string, visit func(t *subtable, row int)) error {
	table, err := casatable.Open(folder, name)
	if err != nil {
		return err
	}
	t := &subtable{Table: table, name: name}
	if t.Rows > maxSubtableRows {
		t.err = malformed("%s announces %d rows, and the limit is %d", name, t.Rows, maxSubtableRows)
	}
	for row := 0; row < t.Rows && t.err == nil; row++ {
		visit(t, row)
	}
	return errors.Join(t.err, table.Close())
}

// column returns nil after a fault.
func (t *subtable) column(name string) (column *casatable.Column) {
	if t.err == nil {
		column, t.err = t.Column(name)
	}
	return column
}

// cell returns nothing for a cell without a value.
func cell[T casatable.Value](t *subtable, name string, row int) (values []T) {
	if column := t.column(name); column != nil {
		values, t.err = casatable.Cell[T](&t.cursor, column, row)
	}
	if t.values += len(values); t.values > maxSubtableValues {
		t.err = malformed("%s holds more than the limit of %d values", t.name, maxSubtableValues)
	}
	return values
}

// first returns a cell's first value, or zero.
func first[T casatable.Value](t *subtable, name string, row int) (value T) {
	if values := cell[T](t, name, row); len(values) > 0 {
		return values[0]
	}
	return value
}

func (t *subtable) text(name string, row int) (text string) {
	if column := t.column(name); column != nil {
		text, t.err = t.cursor.Text(column, row)
	}
	return printable(text)
}

// printable drops control characters and padding.
func printable(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) && r != unicode.ReplacementChar {
			return r
		}
		return -1
	}, text))
}

// frame returns casacore's name for the frame of a cell. A column has one frame,
// or names another column that gives each row's, as text or as a code. Codes
// are the column's own, or else the standard ones.
func (t *subtable) frame(name string, row int, standard map[int]string) string {
	column := t.column(name)
	if column == nil {
		return ""
	}
	info := casatable.Keyword[casatable.Record](column.Keywords, "MEASINFO")
	byRow := casatable.Keyword[string](info, "VarRefCol")
	if byRow == "" {
		return strings.ToUpper(printable(casatable.Keyword[string](info, "Ref")))
	}
	if codes := t.column(byRow); codes != nil && codes.IsText() {
		return strings.ToUpper(t.text(byRow, row))
	}
	code, names := int(first[int32](t, byRow, row)), casatable.Keyword[[]string](info, "TabRefTypes")
	for i, own := range casatable.Keyword[[]int](info, "TabRefCodes") {
		if own == code && i < len(names) {
			return strings.ToUpper(printable(names[i]))
		}
	}
	if known, ok := standard[code]; ok {
		return known
	}
	return fmt.Sprintf("frame %d", code)
}
