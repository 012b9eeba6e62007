package aips

import (
	"encoding/binary"
	"fmt"
	"math"
	"sort"

	"github.com/visage/visage/internal/memory"
	"github.com/visage/visage/uvdata"
	"github.com/visage/visage/uvdata/internal/kernel"
)

// compressedBlank, and anything below it, marks a flagged sample in AIPS's compressed form.
const compressedBlank = -32767

// block holds the bytes of some rows of one segment.
type block struct {
	*reader
	segment *segment
	setup   int
	raw     []byte
	hits    []hit
}

func (r *reader) NewBlock() uvdata.Block { return &block{reader: r} }

func (b *block) Read(span uvdata.Span, rows []uvdata.Row) error {
	s := &b.segments[sort.Search(len(b.segments), func(i int) bool { return b.segments[i].first > span.First })-1]
	p, size, listed := &s.parameters, s.Size, len(b.layout.Stations)
	b.segment, b.setup, b.raw = s, span.Setup, memory.Resized(b.raw, span.Rows*size)
	if err := s.ReadData(b.raw, int64(span.First-s.first)*int64(size)); err != nil {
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
	a, s := &b.array, b.segment
	width := s.Encoding.Size()
	raw, stride, count := b.raw[s.Offset+width*(window*a.windows.stride+product*a.stokes.stride):], width*a.freq.stride, len(channels)
	usual := s.Encoding.Plain() && a.parts.stride == 1 && s.Scale == nil
	if usual && a.parts.length == 3 {
		decodeRows(raw, s.Size, stride, channels, vis, weight)
	} else {
		for i, at := 0, 0; i < len(vis); i, at = i+count, at+s.Size {
			if usual {
				decodePairs(raw[at:], stride, channels, vis[i:])
			} else {
				b.decodeAny(raw[at:], channels, vis[i:], weight[i:])
			}
			if a.parts.length == 2 {
				b.columnWeights(b.raw[at:], window, product, channels, weight[i:i+count])
			}
			if s.Scale != nil {
				expand(float32(s.Scale.Float(b.raw[at:], 0, math.NaN())), vis[i:i+count], weight[i:])
			}
		}
	}
	if b.conjugated[b.setup][window] {
		for i, value := range vis {
			vis[i] = complex(real(value), -imag(value))
		}
	}
	b.applyFlags(window, product, channels, weight)
}

func float32At(raw []byte) float32 { return math.Float32frombits(binary.BigEndian.Uint32(raw)) }

// decodeRows is decodeTriples for rows that are size bytes apart.
func decodeRows(raw []byte, size, stride int, channels []int, vis []complex64, weight []float32) {
	adjacent := 1 // of the first channels
	for adjacent < len(channels) && channels[adjacent] == channels[0]+adjacent {
		adjacent++
	}
	for i, at := 0, 0; i < len(vis); i, at = i+len(channels), at+size {
		done := 0
		if adjacent > 1 { // a call costs more than a lone channel
			done = kernel.Triples(raw[at+channels[0]*stride:], stride, vis[i:i+adjacent], weight[i:])
		}
		decodeTriples(raw[at:], stride, channels[done:], vis[i+done:], weight[i+done:])
	}
}

// decodeTriples decodes samples that are three float32 in a row, stride bytes apart.
// Inlined, its loop would run out of registers.
//
//go:noinline
func decodeTriples(raw []byte, stride int, channels []int, vis []complex64, weight []float32) {
	vis, weight = vis[:len(channels)], weight[:len(channels)]
	for i, channel := range channels {
		sample := (*[12]byte)(raw[channel*stride:])
		vis[i], weight[i] = complex(float32At(sample[:]), float32At(sample[4:])), float32At(sample[8:])
	}
}

// decodePairs is decodeTriples for samples without a weight.
func decodePairs(raw []byte, stride int, channels []int, vis []complex64) {
	vis = vis[:len(channels)]
	for i, channel := range channels {
		sample := (*[8]byte)(raw[channel*stride:])
		vis[i] = complex(float32At(sample[:]), float32At(sample[4:]))
	}
}

// decodeAny decodes samples of any type and order.
func (b *block) decodeAny(raw []byte, channels []int, vis []complex64, weight []float32) {
	a, e := &b.array, b.segment.Encoding
	for i, channel := range channels {
		var parts [3]float32
		for part := range a.parts.length {
			parts[part] = float32(e.Physical(e.Value(raw[e.Size()*(channel*a.freq.stride+part*a.parts.stride):])))
		}
		vis[i], weight[i] = complex(parts[0], parts[1]), parts[2]*a.weightScale
	}
}

// columnWeights gives a row's samples the weights that are stored apart from them, or else 1.
func (b *block) columnWeights(row []byte, window, product int, channels []int, weight []float32) {
	a, column, shared := &b.array, b.segment.Weights, 1.0
	switch column.Len() {
	case 0:
	case 1:
		shared = column.Float(row, 0, math.NaN())
	case a.stokes.length * a.windows.length:
		shared = column.Float(row, window*a.stokes.length+product, math.NaN())
	default:
		for i, channel := range channels {
			weight[i] = float32(column.Float(row, (window*a.freq.length+channel)*a.stokes.length+product, math.NaN()))
		}
		return
	}
	for i := range weight {
		weight[i] = float32(shared)
	}
}

// expand turns a row's compressed samples into janskys.
func expand(scale float32, vis []complex64, weight []float32) {
	for i, value := range vis {
		if real(value) <= compressedBlank {
			weight[i] = 0
		}
		vis[i] = complex(real(value)*scale, imag(value)*scale)
	}
}
