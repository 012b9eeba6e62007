package ms

import (
	"math"

	"github.com/visage/visage/internal/casatable"
	"github.com/visage/visage/uvdata"
)

// block holds the cells of one span. In those with channels, product p of
// channel c in row r has index (r*channels+c)*products+p.
type block struct {
	*reader
	cursor             casatable.Cursor
	runs               []run
	products, channels int
	err                error // the first since the span was begun

	firstAntennas, secondAntennas []int32
	coordinates, seconds          []float64
	vis                           []complex64
	flags, rowFlags               []bool
	rowWeights, channelWeights    []float32
	hasSpectrum                   []bool // whether a row has channelWeights, or else rowWeights
}

func (r *reader) NewBlock() uvdata.Block { return &block{reader: r} }

// load reads a column's cells of the block's rows into a buffer.
func load[T casatable.Value](b *block, column *casatable.Column, buffer *[]T, rows int, shape ...int) {
	size := 1
	for _, length := range shape {
		size *= length
	}
	*buffer = resized(*buffer, rows*size)
	dst := *buffer
	for _, run := range b.runs {
		if b.err == nil {
			b.err, dst = casatable.Read(&b.cursor, column, run.first, dst[:run.rows*size], shape...), dst[run.rows*size:]
		}
	}
}

func (b *block) Read(span uvdata.Span, rows []uvdata.Row) error {
	b.runs, b.err = b.reader.runs[span.First], nil
	b.products, b.channels = b.cellShape(span.Setup)
	if load(b, b.data, &b.vis, span.Rows, b.products, b.channels); b.err != nil {
		return b.explainEmptyData(b.err)
	}
	load(b, b.flag, &b.flags, span.Rows, b.products, b.channels)
	load(b, b.flagRow, &b.rowFlags, span.Rows)
	load(b, b.antenna1, &b.firstAntennas, span.Rows)
	load(b, b.antenna2, &b.secondAntennas, span.Rows)
	load(b, b.uvw, &b.coordinates, span.Rows, 3)
	load(b, b.time, &b.seconds, span.Rows)
	if b.loadWeights(span.Rows); b.err != nil {
		return b.err
	}
	const secondsPerDay, maxAntenna = 86400, 1 << 24
	listed := int32(len(b.layout.Stations))
	station := func(antenna int32) int32 {
		if antenna >= listed {
			return listed + antenna
		}
		return antenna
	}
	for r := range rows {
		first, second, uvw := b.firstAntennas[r], b.secondAntennas[r], b.coordinates[3*r:][:3]
		if min(first, second) < 0 || max(first, second) >= maxAntenna {
			return malformed("a row has the antennas %d and %d", first, second)
		}
		rows[r] = uvdata.Row{U: uvw[0], V: uvw[1], W: uvw[2], Station1: station(first), Station2: station(second)}
		if finite(b.seconds[r]) {
			rows[r].Time = b.seconds[r] / secondsPerDay
		}
	}
	return nil
}

// loadWeights reads WEIGHT_SPECTRUM for the rows that have a value there, and WEIGHT for the others.
func (b *block) loadWeights(rows int) {
	cell := b.products * b.channels
	b.hasSpectrum, b.rowWeights = resized(b.hasSpectrum, rows), resized(b.rowWeights, rows*b.products)
	if b.weightSpectrum != nil {
		b.channelWeights = resized(b.channelWeights, rows*cell)
	}
	r := 0
	for _, run := range b.runs {
		has := b.hasSpectrum[r:][:run.rows]
		for i := 0; i < len(has) && b.weightSpectrum != nil && b.err == nil; i++ {
			var shape []int
			shape, b.err = b.cursor.Shape(b.weightSpectrum, run.first+i)
			has[i] = shape != nil
		}
		for start, end := 0, 0; start < len(has) && b.err == nil; start = end {
			for end < len(has) && has[end] == has[start] {
				end++
			}
			if lo, hi := r+start, r+end; has[start] {
				b.err = casatable.Read(&b.cursor, b.weightSpectrum, run.first+start, b.channelWeights[lo*cell:hi*cell], b.products, b.channels)
			} else {
				b.err = casatable.Read(&b.cursor, b.weight, run.first+start, b.rowWeights[lo*b.products:hi*b.products], b.products)
			}
		}
		r += run.rows
	}
}

func (b *block) Samples(_, product int, channels []int, vis []complex64, weight []float32) {
	width := len(channels)
	for r, flagged := range b.rowFlags {
		start := r*b.products*b.channels + product
		weights, mask := b.rowWeights[r*b.products+product:], 0
		if b.hasSpectrum[r] {
			weights, mask = b.channelWeights[start:], -1
		}
		gather(vis[r*width:], weight[r*width:], channels, b.products, b.vis[start:], b.flags[start:], weights, mask)
		if flagged {
			clear(weight[r*width:][:width])
		}
	}
}

// gather picks one row's samples, which are stride apart. An index into weights
// is masked by weightMask, so 0 gives all channels the first. Inlined, its loop
// would run out of registers.
//
//go:noinline
func gather(vis []complex64, weight []float32, channels []int, stride int, data []complex64, flags []bool, weights []float32, weightMask int) {
	vis, weight, flags = vis[:len(channels)], weight[:len(channels)], flags[:len(data)]
	for i, channel := range channels {
		at := channel * stride
		bits := math.Float32bits(weights[at&weightMask])
		if vis[i] = data[at]; flags[at] { // on integers this needs no branch
			bits = 0
		}
		weight[i] = math.Float32frombits(bits)
	}
}
