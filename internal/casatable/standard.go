package casatable

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// standardFile is the file of a StandardStMan. Each bucket holds a run of rows
// of a group of columns, one column after another.
type standardFile struct {
	*file
	bucketSize, buckets int
	indices             []bucketIndex // one for each group
	offsets, groups     []int         // of each column
}

// bucketIndex says that bucket numbers[i] holds the rows from starts[i] up to starts[i+1].
type bucketIndex struct{ starts, numbers []int }

func (x *bucketIndex) rows() int { return x.starts[len(x.starts)-1] }

// find returns the bucket that holds a row, and its range of rows.
func (x *bucketIndex) find(row int) (number, start, end int) {
	i, _ := slices.BinarySearch(x.starts, row+1)
	return x.numbers[i-1], x.starts[i-1], x.starts[i]
}

// bucketIndex checks an index, of which so many entries are in use.
func (d *decoder) bucketIndex(used int, starts, numbers []int, buckets int) bucketIndex {
	if !d.require(used < len(starts) && used <= len(numbers), announcesMore) {
		return bucketIndex{}
	}
	x := bucketIndex{starts[:used+1], numbers[:used]}
	d.require(starts[0] == 0 && slices.IsSorted(x.starts) && (used == 0 || slices.Max(x.numbers) < buckets), "has a broken index")
	return x
}

// standardColumn is a column's part of each bucket.
type standardColumn struct {
	*standardFile
	index             *bucketIndex
	offset, maxLength int
}

func openStandard(c *Column) (slots, int, error) {
	m := c.manager
	if m.buckets == nil {
		f, err := c.file("")
		if err != nil {
			return nil, 0, err
		}
		if m.buckets, err = readStandardFile(f, m.settings); err != nil {
			return nil, 0, err
		}
	}
	s := m.buckets
	if c.position >= min(len(s.offsets), len(s.groups)) || s.groups[c.position] >= len(s.indices) {
		return nil, 0, damaged(s.name, "lacks "+c.String())
	}
	index := &s.indices[s.groups[c.position]]
	return &standardColumn{s, index, s.offsets[c.position], c.maxLength}, index.rows(), nil
}

func readStandardFile(f *file, settings []byte) (*standardFile, error) {
	d, version := f.root(0, f.order, "StandardStMan")
	if version >= 3 {
		d.bool() // the byte order again
	}
	s := &standardFile{file: f, bucketSize: d.uint32(), buckets: d.uint32()}
	d.take(16) // cache size, free list, number of index buckets
	bucket, offset := d.int32(), 0
	if version >= 2 {
		offset = d.uint32()
	}
	d.int32() // the last bucket of strings
	length, groups := d.uint32(), d.uint32()
	if !d.require(s.bucketSize > stringHeader && length <= f.size && groups <= length/32, announcesMore) {
		return nil, *d.err
	}
	if err := f.check(firstBucket, product(s.buckets, s.bucketSize)); err != nil {
		return nil, err
	}
	// Each bucket of the index starts with the number of the next, twice.
	const link, indexHeader = 4, 8
	d.data = make([]byte, length)
	if err := s.readChain(new(Cursor), bucket, max(offset, indexHeader), link, indexHeader, d.data); err != nil {
		return nil, err
	}
	for ; groups > 0 && d.ok(); groups-- {
		index, version := d.root("SSMIndex")
		used := index.uint32()
		index.take(8)     // rows per bucket, and columns
		index.anyObject() // free space
		starts := []int{0}
		for _, last := range index.block(version > 1) {
			starts = append(starts, last+1)
		}
		s.indices = append(s.indices, d.bucketIndex(used, starts, index.block(false), s.buckets))
	}
	d.data, d.order = settings, binary.BigEndian
	columns, _ := d.root("SSM")
	columns.string()
	s.offsets, s.groups = columns.block(false), columns.block(false)
	if !d.ok() {
		return nil, *d.err
	}
	return s, nil
}

// readChain fills dst from an offset in a bucket, and goes on in linked buckets
// after their header. The link, at its own offset, is always big-endian.
func (s *standardFile) readChain(c *Cursor, bucket, offset, link, header int, dst []byte) error {
	for len(dst) > 0 {
		if bucket < 0 || bucket >= s.buckets || offset > s.bucketSize {
			return damaged(s.name, "has a broken chain of buckets")
		}
		start, n := firstBucket+bucket*s.bucketSize, min(len(dst), s.bucketSize-offset)
		if err := c.bytes(s.file, start+offset, dst[:n]); err != nil {
			return err
		}
		if err := c.bytes(s.file, start+link, c.header[:4]); err != nil {
			return err
		}
		dst, bucket, offset = dst[n:], int(binary.BigEndian.Uint32(c.header[:])), header
	}
	return nil
}

func (s *standardColumn) bytes() int { return s.size }

func (s *standardColumn) fill(c *Cursor, first, rows int, kind dataType, count int, dst []byte) error {
	for last := first + rows; first < last; {
		bucket, start, end := s.index.find(first)
		if s.offset+kind.stored(product(end-start, count)) > s.bucketSize {
			return damaged(s.name, announcesMore)
		}
		end = min(end, last)
		n := (end - first) * count * kind.size()
		if err := c.values(s.file, kind, firstBucket+bucket*s.bucketSize+s.offset, (first-start)*count, dst[:n]); err != nil {
			return err
		}
		first, dst = end, dst[n:]
	}
	return nil
}

// stringHeader is the size of the header of a bucket of strings, which ends with a link.
const stringHeader = 16

// text reads a string of fixed length from its slot. For any other the slot has
// a bucket, an offset and a length; up to 8 bytes take the place of the first two.
func (s *standardColumn) text(c *Cursor, row int) (string, error) {
	width := 12
	if s.maxLength > 0 {
		width = s.maxLength
	}
	bucket, start, _ := s.index.find(row)
	slot := make([]byte, min(width, maxText))
	if err := c.bytes(s.file, firstBucket+bucket*s.bucketSize+s.offset+product(row-start, width), slot); err != nil {
		return "", err
	}
	if s.maxLength > 0 {
		text, _, _ := bytes.Cut(slot, []byte{0})
		return string(text), nil
	}
	length := int(s.order.Uint32(slot[8:]))
	if length <= 8 {
		return string(slot[:length]), nil
	}
	text := make([]byte, min(length, maxText))
	err := s.readChain(c, int(s.order.Uint32(slot)), stringHeader+int(s.order.Uint32(slot[4:])), stringHeader-4, stringHeader, text)
	return string(text), err
}
