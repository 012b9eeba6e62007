package casatable

import (
	"fmt"
	"path"
	"slices"
)

// Column is one column of an open table.
type Column struct {
	Name     string
	Keywords Record

	table      *Table
	kind       dataType
	isArray    bool
	isDirect   bool  // cells lie in the manager's buckets, not in its file of arrays
	fixedShape []int // empty for a scalar, or where cells may differ
	maxLength  int   // of a string; zero for any
	manager    *manager
	position   int // among the manager's columns
	storage    storage
}

// storage is a column's place in the files of a storage manager.
type storage interface {
	// shape returns nil for a cell without a value. The result lasts until the cursor is used again.
	shape(c *Cursor, row int) ([]int, error)
	// read fills dst with the cells from a row on, or returns errShape if one has another shape.
	read(c *Cursor, first, rows int, shape []int, dst []byte) error
	// bytes is the size of the files that hold the values.
	bytes() int
}

// errShape is told apart by identity, and never leaves the package.
var errShape = damaged("a cell", "has an unexpected shape")

// Cursor holds one goroutine's buffers. The zero value is ready to use.
type Cursor struct {
	pages      map[*file]*pages
	lastFile   *file
	lastPages  *pages
	buckets    map[*file]*page // the current one of each incremental manager
	bits, tile []byte
	stretch    []byte // the rows around some runs
	offsets    []int64
	header     [4 * (2 + maxAxes)]byte
	axes       [maxAxes]int
}

// Column opens a column, and checks that its files are as long as they should be.
func (t *Table) Column(name string) (*Column, error) {
	c := t.find(name)
	if c == nil {
		return nil, damaged(path.Join(t.dir, "table.dat"), "lists no column "+name)
	}
	if c.storage == nil {
		storage, rows, err := c.openStorage()
		if err != nil {
			return nil, err
		}
		if rows < t.Rows {
			return nil, damaged(c.String(), fmt.Sprintf("holds %d of the %d rows that are announced", rows, t.Rows))
		}
		c.storage = storage
	}
	return c, nil
}

func (c *Column) String() string { return "column " + path.Join(c.table.dir, c.Name) }

// openStorage also returns the number of rows that the manager has.
func (c *Column) openStorage() (storage, int, error) {
	switch c.manager.class {
	case "StandardStMan":
		return c.inBuckets(openStandard)
	case "IncrementalStMan":
		return c.inBuckets(openIncremental)
	case "TiledColumnStMan", "TiledShapeStMan", "TiledCellStMan":
		return openTiled(c)
	}
	return nil, 0, &UnsupportedError{Form: c.manager.class, Column: path.Join(c.table.dir, c.Name)}
}

// file opens the one of the manager's files that has a suffix.
func (c *Column) file(suffix string) (*file, error) {
	return c.table.file(fmt.Sprintf("table.f%d%s", c.manager.sequence, suffix))
}

// Is reports whether a column's values are of type T.
func Is[T Value](c *Column) bool { return c.kind == typeOf[T]() }

// IsText reports whether each cell is one string.
func (c *Column) IsText() bool { return c.kind == typeString && !c.isArray }

// CheckRoom fails unless the column's files are large enough for cells of a
// shape in so many rows. Call it before setting memory aside for them.
func (c *Column) CheckRoom(rows int, shape ...int) error {
	if c.kind.stored(product(rows, product(shape...))) > c.storage.bytes() {
		return damaged(c.String(), announcesMore)
	}
	return nil
}

func (c *Column) checkRows(first, rows int) error {
	if first < 0 || first+rows > c.table.Rows {
		return damaged(c.String(), fmt.Sprintf("has no row %d", first+rows-1))
	}
	return nil
}

// Shape returns a cell's shape, which is empty for a scalar and nil for a cell
// without a value. It lasts until the cursor is used again.
func (c *Cursor) Shape(column *Column, row int) ([]int, error) {
	if err := column.checkRows(row, 1); err != nil {
		return nil, err
	}
	return column.storage.shape(c, row)
}

// Read fills dst with whole cells from a row on. All must have the given shape.
func Read[T Value](c *Cursor, column *Column, first int, dst []T, shape ...int) error {
	if !Is[T](column) {
		return damaged(column.String(), fmt.Sprintf("does not hold values of type %T", *new(T)))
	}
	if len(dst) == 0 {
		return nil
	}
	rows := len(dst) / product(shape...)
	if err := column.checkRows(first, rows); err != nil {
		return err
	}
	err := column.storage.read(c, first, rows, shape, bytesOf(dst))
	if err != errShape { //nolint:errorlint // it is never wrapped
		return err
	}
	for row := first; row < first+rows; row++ {
		if found, err := c.Shape(column, row); err != nil {
			return err
		} else if found == nil {
			return damaged(column.String(), fmt.Sprintf("has no value in row %d", row))
		} else if !slices.Equal(found, shape) {
			return damaged(column.String(), fmt.Sprintf("has the shape %v in row %d, where %v is due", found, row, shape))
		}
	}
	return err
}

// Cell returns the values of one cell of any shape, or none if it has no value.
func Cell[T Value](c *Cursor, column *Column, row int) ([]T, error) {
	shape, err := c.Shape(column, row)
	if shape == nil {
		return nil, err
	}
	if err := column.CheckRoom(1, shape...); err != nil {
		return nil, err
	}
	if !Is[T](column) { // before allocating: another type's values may take no room
		return nil, Read[T](c, column, row, nil)
	}
	values := make([]T, product(shape...))
	return values, Read(c, column, row, values, slices.Clone(shape)...)
}

// maxText is the number of bytes at which Text cuts a string.
const maxText = 256

// Text returns the string in a cell.
func (c *Cursor) Text(column *Column, row int) (string, error) {
	direct, ok := column.storage.(*directCells)
	if !ok || !column.IsText() {
		return "", damaged(column.String(), "does not hold text")
	}
	if err := column.checkRows(row, 1); err != nil {
		return "", err
	}
	return direct.text(c, row)
}
