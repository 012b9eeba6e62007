package gridding

import (
	"math"
	"unsafe"

	"github.com/visage/visage/internal/ints"
	"github.com/visage/visage/uvdata"
)

// A plan keeps nothing for each sample. It lists runs of channels, and kernels
// work out their positions and fetch their values when a tile is gridded.

const (
	// The oversampled grid is cut into square tiles, which fit the cache.
	tileBits = 5
	tileSide = 1 << tileBits
	// cellShift is the number of bits below the cell in a position within a tile.
	cellShift = 32 - tileBits

	longestRun            = 32
	binBits               = 14
	maxBands, maxChannels = 1 << (32 - binBits), 1 << 24
	// lookahead is how many runs ahead the vector kernels prefetch. They read
	// that far past the end of a list.
	lookahead = 12
)

// run is neighbouring channels of one row that lie in one tile and one bin of w.
// Its samples are mirrored, if need be, to w ≥ 0, or on a flat sky to v ≥ 0;
// that conjugates their values.
type run struct {
	row        uint32
	bandAndBin uint32 // band<<binBits | bin
	channels   uint32 // first<<8 | count<<1 | mirrored
}

func (r run) band() int      { return int(r.bandAndBin >> binBits) }
func (r run) bin() int       { return int(r.bandAndBin & (1<<binBits - 1)) }
func (r run) first() int     { return int(r.channels >> 8) }
func (r run) count() int     { return int(r.channels & 0xff >> 1) }
func (r run) mirrored() bool { return r.channels&1 != 0 }

// frame turns a row's u, v and w into fixed point, at a frequency:
//
//	scale · fraction(±metres·perMetreHz·frequency + shift)
//
// The grid is periodic, so samples beyond its Nyquist limit wrap round, as they
// do in the direct sum. The fourth lane is not used.
type frame struct{ perMetreHz, shift, scale [4]float64 }

func (p *Plan) newFrame() (f frame) {
	perMetreHz := float64(p.grid.Cell) / uvdata.SpeedOfLight
	f.perMetreHz = [4]float64{-perMetreHz, perMetreHz} // x grows against u
	if p.w.binWidth > 0 {
		f.perMetreHz[2] = math.Ldexp(1/(p.w.binWidth*uvdata.SpeedOfLight), int(p.w.binShift())-32)
	}
	for axis, size := range []int{p.sizeU, p.sizeV} {
		f.shift[axis] = (1 - float64(p.kernel.support)/2) / float64(size) // to the window's first cell
		f.scale[axis] = float64(size)*(1<<cellShift) - 1                  // less 1, never to round up to the end
	}
	f.scale[2] = 1 << 32
	return f
}

// mirrors is 1 for a row whose samples are mirrored, and else 0.
func (f *frame) mirrors(row *uvdata.Row) uint32 {
	side := row.W
	if f.perMetreHz[2] == 0 {
		side = row.V
	}
	return uint32(math.Float64bits(side) >> 63)
}

// source is where the kernels find one band's samples. That of row r and
// channel c has the index r·channels+c, which each mask then keeps or zeroes.
type source struct {
	channels              int64
	rows                  *uvdata.Row
	freq                  *float64
	values                *complex64
	weights               *float32
	valueMask, weightMask int64
	_                     int64 // pads the size to a power of two
}

// ones stand in for values and weights that are not given.
var ones = func() (ones struct {
	values  [longestRun]complex64
	weights [longestRun]float32
},
) {
	for i := range longestRun {
		ones.values[i], ones.weights[i] = 1, 1
	}
	return ones
}()

// sources points at values and weights, either of which is 1 if nil.
func (p *Plan) sources(values [][]complex64, weights [][]float32) []source {
	sources := make([]source, len(p.bands))
	for b, band := range p.bands {
		s := source{
			rows: unsafe.SliceData(band.Rows), freq: unsafe.SliceData(band.Freq), channels: int64(len(band.Freq)),
			values: &ones.values[0], weights: &ones.weights[0],
		}
		if values != nil {
			s.values, s.valueMask = unsafe.SliceData(values[b]), -1
		}
		if weights != nil {
			s.weights, s.weightMask = unsafe.SliceData(weights[b]), -1
		}
		sources[b] = s
	}
	return sources
}

const (
	// A block takes runs until it holds more than fullBlock samples.
	fullBlock    = 64
	blockSamples = fullBlock + longestRun
)

// block is the samples that go through each kernel before the next runs.
type block struct {
	uv [blockSamples][2]uint32 // within the tile: the first cell of the window, and the fraction
	w  [blockSamples]uint32    // the bin and the fraction; see wTerm.binShift
	// values are what is spread. For gathering they are the signs for the real
	// and imaginary parts of what is added to the targets.
	values  [blockSamples]complex64
	targets [blockSamples]*complex64
}

func (l *layout) tilesU() int { return ints.CeilDiv(l.sizeU, tileSide) }
func (l *layout) tilesV() int { return ints.CeilDiv(l.sizeV, tileSide) }
