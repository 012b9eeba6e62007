package casatable

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/bits"
	"path"
	"slices"

	"github.com/visage/visage/internal/memory"
)

// file is one of a table's files, open for reading.
type file struct {
	io.ReaderAt
	io.Closer
	name  string
	size  int
	order binary.ByteOrder // of its values
}

// file opens a file of the table's folder, once.
func (t *Table) file(name string) (*file, error) {
	name = path.Join(t.dir, name)
	if f := t.files[name]; f != nil {
		return f, nil
	}
	info, err := fs.Stat(t.fsys, name)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return nil, damaged(name, "is missing")
	} else if err != nil {
		return nil, err
	}
	opened, err := t.fsys.Open(name)
	if err != nil {
		return nil, err
	}
	reader, ok := opened.(io.ReaderAt)
	if !ok {
		return nil, errors.Join(fmt.Errorf("%s cannot be read out of order", name), opened.Close())
	}
	t.files[name] = &file{reader, opened, name, int(info.Size()), t.order}
	return t.files[name], nil
}

func (f *file) check(offset, n int) error {
	if offset < 0 || n < 0 || offset > f.size-n {
		return damaged(f.name, "is shorter than its header announces")
	}
	return nil
}

func (f *file) read(dst []byte, offset int) error {
	if n, err := f.ReadAt(dst, int64(offset)); n < len(dst) {
		return fmt.Errorf("reading %s: %w", f.name, err)
	}
	return nil
}

// root returns the body of the outermost object at an offset, reading no further than its end.
func (f *file) root(offset int, order binary.ByteOrder, class string) (body *decoder, version int) {
	d := newDecoder(f.name, nil, order)
	load := func(n int) {
		if *d.err = f.check(offset, n); d.ok() {
			d.data = make([]byte, n)
			*d.err = f.read(d.data, offset)
		}
	}
	if load(8); d.require(d.uint32() == magic, "lacks its "+class) {
		load(4 + d.uint32())
	}
	return d.root(class)
}

// A cursor keeps some pages of each file, because the cells of a few rows
// often lie in many small pieces.
const (
	pageBytes    = 16 << 10
	pagesPerFile = 16
)

type page struct {
	start int
	data  []byte
}

type pages [pagesPerFile]page

// bytes fills dst from an offset in a file.
func (c *Cursor) bytes(f *file, offset int, dst []byte) error {
	if err := f.check(offset, len(dst)); err != nil {
		return err
	}
	if len(dst) >= pageBytes {
		return f.read(dst, offset)
	}
	if c.lastFile != f {
		if c.pages == nil {
			c.pages = map[*file]*pages{}
		}
		if c.pages[f] == nil {
			c.pages[f] = new(pages)
		}
		c.lastFile, c.lastPages = f, c.pages[f]
	}
	for len(dst) > 0 {
		p, start := &c.lastPages[offset/pageBytes%pagesPerFile], offset/pageBytes*pageBytes
		if p.start != start || len(p.data) == 0 {
			p.start, p.data = start, memory.Resized(p.data, min(pageBytes, f.size-start))
			if err := f.read(p.data, start); err != nil {
				p.data = nil
				return err
			}
		}
		n := copy(dst, p.data[offset-start:])
		dst, offset = dst[n:], offset+n
	}
	return nil
}

// values fills dst, as laid out in memory, from the array at an offset, starting at an index.
func (c *Cursor) values(f *file, kind dataType, offset, index int, dst []byte) error {
	if kind == typeBool {
		c.bits = memory.Resized(c.bits, kind.stored(index%8+len(dst)))
		err := c.bytes(f, offset+index/8, c.bits)
		unpackBits(dst, c.bits, index%8)
		return err
	}
	err := c.bytes(f, offset+index*kind.size(), dst)
	toNative(dst, kind, f.order)
	return err
}

var nativeIsBig = binary.NativeEndian.Uint16([]byte{0, 1}) == 1

func toNative(values []byte, kind dataType, order binary.ByteOrder) {
	if (order == binary.BigEndian) == nativeIsBig {
		return
	}
	rotation := 32 // puts two swapped 4-byte numbers back in their order
	if kind == typeDouble || kind == typeInt64 {
		rotation = 0
	}
	for ; len(values) >= 8; values = values[8:] {
		binary.LittleEndian.PutUint64(values, bits.RotateLeft64(binary.BigEndian.Uint64(values), rotation))
	}
	slices.Reverse(values)
}

// spread holds each bit of its index in a byte of its own, the lowest first.
var spread = func() (table [256]uint64) {
	for i := range table {
		for bit := range 8 {
			table[i] |= uint64(i>>bit&1) << (8 * bit)
		}
	}
	return table
}()

// unpackBits sets each byte of dst to one bit of packed, after skipping fewer than 8.
func unpackBits(dst, packed []byte, skip int) {
	for ; len(dst) >= 8 && len(packed) >= 2; dst, packed = dst[8:], packed[1:] {
		binary.LittleEndian.PutUint64(dst, spread[byte(binary.LittleEndian.Uint16(packed)>>(skip&7))])
	}
	for i := range dst {
		dst[i] = packed[(skip+i)/8] >> ((skip + i) % 8) & 1
	}
}
