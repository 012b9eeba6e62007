package casatable

import (
	"slices"

	"github.com/visage/visage/internal/memory"
)

// slots is what the Standard and Incremental managers keep in their buckets: the
// same number of values for each row.
type slots interface {
	// fill reads count values of a type for each row from first on.
	fill(c *Cursor, first, rows int, kind dataType, count int, dst []byte) error
	text(c *Cursor, row int) (string, error)
	bytes() int
}

// Buckets follow a header of this size.
const firstBucket = 512

// inBuckets opens a column of the Standard or the Incremental manager.
func (c *Column) inBuckets(open func(*Column) (slots, int, error)) (storage, int, error) {
	slots, rows, err := open(c)
	if err != nil {
		return nil, 0, err
	}
	if c.isDirect || c.kind == typeString {
		return &directCells{slots, c.kind, append([]int{}, c.fixedShape...)}, rows, nil
	}
	f, err := c.file("i")
	if err != nil {
		return nil, 0, err
	}
	var header [12]byte
	if err := new(Cursor).bytes(f, 0, header[:]); err != nil {
		return nil, 0, err
	}
	d, cells := newDecoder(f.name, header[:], f.order), &indirectCells{offsets: slots, file: f, kind: c.kind}
	if d.uint32() > 0 {
		cells.skip = 4
	}
	if length := d.size(true); d.ok() {
		*d.err = f.check(0, length)
	}
	return cells, rows, *d.err
}

// directCells is a column whose slots are its cells.
type directCells struct {
	slots
	kind dataType
	cell []int
}

func (s *directCells) shape(*Cursor, int) ([]int, error) { return s.cell, nil }

func (s *directCells) read(c *Cursor, first, rows int, shape []int, dst []byte) error {
	if !slices.Equal(shape, s.cell) {
		return errShape
	}
	return s.fill(c, first, rows, s.kind, product(shape...), dst)
}

// indirectCells is a column whose slots are offsets into a file of arrays, or
// zero for no value. Each array is its number of axes, its shape and its values.
type indirectCells struct {
	offsets slots
	file    *file
	kind    dataType
	skip    int // bytes of a reference count before each array
}

func (s *indirectCells) bytes() int { return s.file.size }

func (s *indirectCells) locate(c *Cursor, first, rows int) error {
	c.offsets = memory.Resized(c.offsets, rows)
	return s.offsets.fill(c, first, rows, typeInt64, 1, bytesOf(c.offsets))
}

// shapeAt also returns the offset of the array's values.
func (s *indirectCells) shapeAt(c *Cursor, offset int) (shape []int, values int, err error) {
	if offset == 0 {
		return nil, 0, nil
	}
	offset += s.skip
	if err := s.file.check(offset, 4); err != nil {
		return nil, 0, err
	}
	header := c.header[:min(len(c.header), s.file.size-offset)]
	if err := c.bytes(s.file, offset, header); err != nil {
		return nil, 0, err
	}
	axes := int(s.file.order.Uint32(header))
	if axes > min(maxAxes, len(header)/4-1) {
		return nil, 0, damaged(s.file.name, "has an array with too many axes")
	}
	for i := range axes {
		c.axes[i] = int(s.file.order.Uint32(header[4+4*i:]))
	}
	if axes == 0 {
		return nil, 0, nil
	}
	return c.axes[:axes], offset + 4 + 4*axes, nil
}

func (s *indirectCells) shape(c *Cursor, row int) ([]int, error) {
	if err := s.locate(c, row, 1); err != nil {
		return nil, err
	}
	shape, _, err := s.shapeAt(c, int(c.offsets[0]))
	return shape, err
}

func (s *indirectCells) read(c *Cursor, first, rows int, shape []int, dst []byte) error {
	if err := s.locate(c, first, rows); err != nil {
		return err
	}
	size := len(dst) / rows
	for i, offset := range c.offsets {
		found, values, err := s.shapeAt(c, int(offset))
		if err != nil {
			return err
		}
		if found == nil || !slices.Equal(found, shape) {
			return errShape
		}
		if err := c.values(s.file, s.kind, values, 0, dst[i*size:][:size]); err != nil {
			return err
		}
	}
	return nil
}
