package casatable

import (
	"encoding/binary"
	"math"
)

const magic = 0xbebebebe

// decoder reads AipsIO, the serialisation of casacore's headers. After the
// first fault it returns zeros; the decoders of nested objects share that fault.
type decoder struct {
	data  []byte
	order binary.ByteOrder
	name  string // of the file
	err   *error
}

func newDecoder(name string, data []byte, order binary.ByteOrder) *decoder {
	return &decoder{data, order, name, new(error)}
}

func (d *decoder) ok() bool { return *d.err == nil }

// require records a fault unless a condition holds, and reports whether all is well so far.
func (d *decoder) require(condition bool, fault string) bool {
	if !condition && d.ok() {
		*d.err = damaged(d.name, fault)
	}
	return d.ok()
}

func (d *decoder) take(n int) []byte {
	if !d.require(n >= 0 && n <= len(d.data), announcesMore) {
		return nil
	}
	taken := d.data[:n]
	d.data = d.data[n:]
	return taken
}

// part returns a decoder of the next n bytes.
func (d *decoder) part(n int) *decoder { return &decoder{d.take(n), d.order, d.name, d.err} }

func (d *decoder) bool() bool {
	b := d.take(1)
	return d.ok() && b[0]&1 != 0
}

func (d *decoder) uint32() int {
	if b := d.take(4); d.ok() {
		return int(d.order.Uint32(b))
	}
	return 0
}

func (d *decoder) int32() int { return int(int32(d.uint32())) }

// size reads an unsigned number of 32 or 64 bits. Sums of a few cannot overflow.
func (d *decoder) size(wide bool) int {
	if !wide {
		return d.uint32()
	}
	if b := d.take(8); d.ok() && d.require(d.order.Uint64(b) <= math.MaxInt>>8, announcesMore) {
		return int(d.order.Uint64(b))
	}
	return 0
}

// count reads the length of a list whose items take at least so many bytes each.
func (d *decoder) count(itemBytes int) int {
	if n := d.uint32(); d.require(n <= len(d.data)/itemBytes, announcesMore) {
		return n
	}
	return 0
}

func (d *decoder) string() string { return string(d.take(d.uint32())) }

// anyObject returns the body of the next object, its class and its version.
func (d *decoder) anyObject() (body *decoder, class string, version int) {
	body = d.part(d.uint32() - 4)
	return body, body.string(), body.uint32()
}

func (d *decoder) object(class string) (body *decoder, version int) {
	body, found, version := d.anyObject()
	d.require(found == class, "lacks its "+class)
	return body, version
}

// root is object for one that is inside no other.
func (d *decoder) root(class string) (body *decoder, version int) {
	d.require(d.uint32() == magic, "lacks its "+class)
	return d.object(class)
}

func (d *decoder) sizes(wide bool) []int {
	values := make([]int, d.count(4))
	for i := range values {
		values[i] = d.size(wide)
	}
	return values
}

func (d *decoder) block(wide bool) []int {
	body, _ := d.object("Block")
	return body.sizes(wide)
}

func (d *decoder) shape() []int {
	body, version := d.object("IPosition")
	shape := body.sizes(version > 1)
	d.require(len(shape) <= maxAxes, "has an array with too many axes")
	return shape
}
