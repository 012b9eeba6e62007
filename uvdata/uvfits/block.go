package uvfits

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/uvdata"
)

// block holds the bytes of some groups.
type block struct {
	*reader
	encoding fits.Encoding
	raw      []byte
	hits     []hit
}

func (r *reader) NewBlock() uvdata.Block { return &block{reader: r, encoding: r.primary.Encoding()} }

func (b *block) Read(span uvdata.Span, rows []uvdata.Row) error {
	p, size, listed := &b.parameters, b.groups.Size, len(b.layout.Stations)
	b.raw = slices.Grow(b.raw[:0], span.Rows*size)[:span.Rows*size]
	if err := b.primary.ReadData(b.raw, int64(span.First)*int64(size)); err != nil {
		return err
	}
	for r := range rows {
		group := b.raw[r*size:]
		first, second, subarray := p.stations(group)
		if min(first, second) < 0 || max(first, second) >= maxStationNumber {
			return fmt.Errorf("%w: row %d names no possible baseline", ErrMalformed, span.First+r+1)
		}
		rows[r] = uvdata.Row{
			U: p.u.value(group) * uvdata.SpeedOfLight, V: p.v.value(group) * uvdata.SpeedOfLight,
			W: p.w.value(group) * uvdata.SpeedOfLight, Time: p.time(group),
			Station1: b.stations.find(subarray, first, listed), Station2: b.stations.find(subarray, second, listed),
		}
	}
	b.findHits(rows)
	return nil
}

func (b *block) Samples(window, product int, channels []int, vis []complex64, weight []float32) {
	a, width := &b.array, b.encoding.Size()
	start := b.groups.ArrayOffset + width*(window*a.windows.stride+product*a.stokes.stride)
	usual := b.encoding.Plain() && a.parts.length == 3 && a.parts.stride == 1
	for i := 0; i < len(vis); i += len(channels) {
		if usual {
			decodeTriples(b.raw[start:], width*a.freq.stride, channels, vis[i:], weight[i:])
		} else {
			b.decodeAny(b.raw[start:], channels, vis[i:], weight[i:])
		}
		start += b.groups.Size
	}
	b.applyFlags(window, product, channels, weight)
}

// decodeTriples decodes samples that are three float32 in a row, stride bytes apart.
// Inlined, its loop would run out of registers.
//
//go:noinline
func decodeTriples(raw []byte, stride int, channels []int, vis []complex64, weight []float32) {
	vis, weight = vis[:len(channels)], weight[:len(channels)]
	for i, channel := range channels {
		sample := (*[12]byte)(raw[channel*stride:])
		vis[i] = complex(math.Float32frombits(binary.BigEndian.Uint32(sample[:])), math.Float32frombits(binary.BigEndian.Uint32(sample[4:])))
		weight[i] = math.Float32frombits(binary.BigEndian.Uint32(sample[8:]))
	}
}

// decodeAny decodes samples of any type and order. Without weights, all weigh the same.
func (b *block) decodeAny(raw []byte, channels []int, vis []complex64, weight []float32) {
	a, e := &b.array, b.encoding
	for i, channel := range channels {
		parts := [3]float32{2: 1}
		for part := range a.parts.length {
			parts[part] = float32(e.Physical(e.Value(raw[e.Size()*(channel*a.freq.stride+part*a.parts.stride):])))
		}
		vis[i], weight[i] = complex(parts[0], parts[1]), parts[2]*a.weightScale
	}
}
