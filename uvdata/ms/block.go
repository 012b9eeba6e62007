package ms

import (
	"math"

	"github.com/visage/visage/internal/casatable"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// block holds the cells of one span. In those with channels, product p of
// channel c in row r has index (r*channels+c)*products+p.
type block struct {
	*reader
	cursor             casatable.Cursor
	products, channels int
	err                error // the first since the span was begun

	firstAntennas, secondAntennas []int32
	coordinates, seconds          []float64
	vis                           []complex64
	flags, rowFlags               []bool

	// Each row is in one of these two sets.
	rowWeights, channelWeights []float32
	plainRuns, spectrumRuns    []run
	hasSpectrum                []bool // of each row
}

func (r *reader) NewBlock() uvdata.Block { return &block{reader: r} }

func load[T casatable.Value](b *block, column *casatable.Column, runs []run, buffer *[]T, shape ...int) {
	if b.err == nil && len(runs) > 0 {
		*buffer, b.err = casatable.ReadRuns(&b.cursor, column, runs, *buffer, shape...)
	}
}

func (b *block) Read(span uvdata.Span, rows []uvdata.Row) error {
	runs := b.runs[span.First]
	b.products, b.channels = b.cellShape(span.Setup)
	if b.vis, b.err = casatable.ReadRuns(&b.cursor, b.data, runs, b.vis, b.products, b.channels); b.err != nil {
		return b.explainEmptyData(b.err)
	}
	load(b, b.flag, runs, &b.flags, b.products, b.channels)
	load(b, b.flagRow, runs, &b.rowFlags)
	load(b, b.antenna1, runs, &b.firstAntennas)
	load(b, b.antenna2, runs, &b.secondAntennas)
	load(b, b.uvw, runs, &b.coordinates, 3)
	load(b, b.time, runs, &b.seconds)
	if b.loadWeights(runs); b.err != nil {
		return b.err
	}
	const maxAntenna = 1 << 24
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
			rows[r].Time = b.seconds[r] / sky.SecondsPerDay
		}
	}
	return nil
}

// loadWeights reads WEIGHT_SPECTRUM for the rows that have a value there, and WEIGHT for the others.
func (b *block) loadWeights(runs []run) {
	b.hasSpectrum, b.plainRuns, b.spectrumRuns = b.hasSpectrum[:0], b.plainRuns[:0], b.spectrumRuns[:0]
	for _, whole := range runs {
		for row := whole.First; row < whole.First+whole.Rows && b.err == nil; row++ {
			var shape []int
			if b.weightSpectrum != nil {
				shape, b.err = b.cursor.Shape(b.weightSpectrum, row)
			}
			if b.hasSpectrum = append(b.hasSpectrum, shape != nil); shape != nil {
				b.spectrumRuns = appendRun(b.spectrumRuns, run{First: row, Rows: 1})
			} else {
				b.plainRuns = appendRun(b.plainRuns, run{First: row, Rows: 1})
			}
		}
	}
	load(b, b.weightSpectrum, b.spectrumRuns, &b.channelWeights, b.products, b.channels)
	load(b, b.weight, b.plainRuns, &b.rowWeights, b.products)
}

func (b *block) Samples(_, product int, channels []int, vis []complex64, weight []float32) {
	width, cell, spectra := len(channels), b.products*b.channels, 0
	for r, flagged := range b.rowFlags {
		var weights []float32
		start, mask := r*cell+product, 0
		if b.hasSpectrum[r] {
			weights, mask = b.channelWeights[spectra*cell+product:], -1
			spectra++
		} else {
			weights = b.rowWeights[(r-spectra)*b.products+product:]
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
