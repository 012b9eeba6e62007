package casatable

import (
	"sort"

	"github.com/visage/visage/internal/memory"
)

// incrementalColumn is a column of an IncrementalStMan, which stores a value only
// where it changes. A bucket has the offset of its lists, the values, and then
// for each column a count, the rows where a value starts, and the values' offsets.
type incrementalColumn struct {
	*file
	bucketSize int
	index      bucketIndex
	position   int
}

func openIncremental(c *Column) (slots, int, error) {
	f, err := c.file("")
	if err != nil {
		return nil, 0, err
	}
	d, version := f.root(0, f.order, "IncrementalStMan")
	if version >= 5 {
		d.bool() // the byte order again
	}
	s := &incrementalColumn{file: f, bucketSize: d.uint32(), position: c.position}
	buckets := d.uint32()
	if !d.ok() {
		return nil, 0, *d.err
	}
	d, version = f.root(firstBucket+product(buckets, s.bucketSize), f.order, "ISMIndex")
	if s.index = d.bucketIndex(d.uint32(), d.block(version > 1), d.block(false), buckets); !d.ok() {
		return nil, 0, *d.err
	}
	return s, s.index.rows(), nil
}

func (s *incrementalColumn) bytes() int { return s.size }

func (s *incrementalColumn) bucket(c *Cursor, number int) ([]byte, error) {
	if c.buckets == nil {
		c.buckets = map[*file]*page{}
	}
	p, start := c.buckets[s.file], firstBucket+number*s.bucketSize
	if p == nil {
		p = new(page)
		c.buckets[s.file] = p
	}
	if p.start != start {
		p.start, p.data = 0, memory.Resized(p.data, s.bucketSize)
		if err := s.read(p.data, start); err != nil {
			return nil, err
		}
		p.start = start
	}
	return p.data, nil
}

// each calls visit for each run of equal rows, with the bucket's bytes from their
// value on, which are at least size many.
func (s *incrementalColumn) each(c *Cursor, first, rows, size int, visit func(value []byte, rows int)) error {
	for last := first + rows; first < last; {
		number, start, end := s.index.find(first)
		bucket, err := s.bucket(c, number)
		if err != nil {
			return err
		}
		d := decoder{bucket, s.order, s.name, &err}
		word, rowBytes := d.uint32(), 4
		if word>>28 != 0 {
			rowBytes = 8
		}
		values := d.take(word&(1<<28-1) - 4)
		for range s.position {
			d.take(d.uint32() * (rowBytes + 4))
		}
		count := d.count(rowBytes + 4)
		starts, offsets := d.take(count*rowBytes), d.take(count*4)
		startOf := func(i int) int {
			switch {
			case i == count:
				return end
			case rowBytes == 8:
				return start + int(s.order.Uint64(starts[8*i:])&(1<<56-1))
			}
			return start + int(s.order.Uint32(starts[4*i:]))
		}
		i := sort.Search(count, func(i int) bool { return startOf(i) > first }) - 1
		for ; first < min(end, last); i++ {
			if !d.require(i >= 0 && startOf(i+1) >= first && int(s.order.Uint32(offsets[4*i:]))+size <= len(values), "has a broken bucket") {
				return err
			}
			if n := min(startOf(i+1), end, last) - first; n > 0 {
				visit(values[s.order.Uint32(offsets[4*i:]):], n)
				first += n
			}
		}
	}
	return nil
}

func (s *incrementalColumn) fill(c *Cursor, first, rows int, kind dataType, count int, dst []byte) error {
	size := count * kind.size()
	return s.each(c, first, rows, kind.stored(count), func(value []byte, rows int) {
		if kind == typeBool {
			unpackBits(dst[:size], value, 0)
		} else {
			copy(dst[:size], value)
			toNative(dst[:size], kind, s.order)
		}
		for done := size; done < rows*size; {
			done += copy(dst[done:rows*size], dst[:done])
		}
		dst = dst[rows*size:]
	})
}

// text reads a string after its length, which counts its own 4 bytes.
func (s *incrementalColumn) text(c *Cursor, row int) (string, error) {
	d := newDecoder(s.name, nil, s.order)
	*d.err = s.each(c, row, 1, 4, func(value []byte, _ int) { d.data = value })
	text := d.take(d.uint32() - 4)
	return string(text[:min(len(text), maxText)]), *d.err
}
