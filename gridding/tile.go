package gridding

import (
	"github.com/visage/visage/internal/fft"
	"github.com/visage/visage/internal/memory"
)

// A job grids into a tile buffer, indexed by [u][v][plane][re, im], so that a
// cell is one vector. Its result is a patch, indexed by [plane][strip of v][u]
// [re, im][lane], which is how the FFT takes it. Both cover a tile and the
// margin that windows reach into.

func (l *layout) patchRows() int   { return tileSide + l.kernel.support - 1 }
func (l *layout) patchStrips() int { return tileSide/l.lanes + 1 }
func (l *layout) pieceSize() int   { return l.patchRows() * 2 * l.lanes }
func (l *layout) planeSize() int   { return l.patchStrips() * l.pieceSize() }
func (l *layout) patchPlanes() int { return min(l.lanes/2, l.w.planes()) }

// patchSize includes one more element, where the lanes that hold no plane go.
func (l *layout) patchSize() int { return l.patchPlanes()*l.planeSize() + 2*l.lanes }

// tileRow is the stride of u in a tile buffer.
func tileRow(lanes int) int { return (tileSide + lanes) * lanes }

// newTileToPatch returns the transposition with a tile buffer as A and a patch as B.
func (l *layout) newTileToPatch() *fft.Transposition {
	t, planes, planeSize, pieceSize := fft.NewTransposition(), l.patchPlanes(), l.planeSize(), l.pieceSize()
	for u := range l.patchRows() {
		for strip := range l.patchStrips() {
			t.Add(l.lanes,
				func(v int) int { return u*tileRow(l.lanes) + (strip*l.lanes+v)*l.lanes },
				func(lane int) int {
					if lane/2 >= planes {
						return planes * planeSize
					}
					return lane/2*planeSize + strip*pieceSize + (2*u+lane%2)*l.lanes
				})
		}
	}
	return t
}

const (
	// blockSamples is how many samples go through each kernel before the next runs.
	blockSamples = 64
	// flushSamples is the most that are summed in a row, to bound float32's error.
	flushSamples = 2048
)

// tileWork is one goroutine's memory for jobs.
type tileWork struct {
	tile, total []float32
	taps        []float32 // [tap][sample][u, v]
	weights     []float32 // a cell for each sample
	sums        []float32 // likewise
	unitValues  []complex64
	unitWeights []float32
}

func (l *layout) newTileWork() tileWork {
	size := l.patchRows() * tileRow(l.lanes)
	t := tileWork{
		tile: memory.Make[float32](size), total: memory.Make[float32](size), taps: memory.Make[float32](maxSupport * 2 * blockSamples),
		weights: memory.Make[float32](blockSamples * l.lanes), sums: memory.Make[float32](blockSamples * l.lanes),
		unitValues: make([]complex64, blockSamples), unitWeights: make([]float32, blockSamples),
	}
	for i := range blockSamples {
		t.unitValues[i], t.unitWeights[i] = 1, 1
	}
	return t
}

// prepare evaluates the windows and plane weights of a block of samples.
func (p *Plan) prepare(t *tileWork, g *group, lo, hi int) {
	p.evaluateTaps(t.taps, &p.uv[lo][0], hi-lo, p.tapTable, p.kernel.support)
	p.evaluateWeights(t.weights, &p.depths[lo].w, hi-lo, g.weights, p.w.terms, int(p.w.binShift()))
}

// spreadJob grids values times weights, either of which is 1 if nil, to a patch.
func (p *Plan) spreadJob(t *tileWork, g *group, j job, patch []float32, values []complex64, weights []float32) {
	for start := j.lo; start < j.hi; start += flushSamples {
		tile := t.tile
		if start == j.lo {
			tile = t.total
		}
		clear(tile)
		for lo := start; lo < min(j.hi, start+flushSamples); lo += blockSamples {
			hi := min(j.hi, lo+blockSamples)
			blockValues, blockWeights := t.unitValues[:hi-lo], t.unitWeights
			if values != nil {
				blockValues = values[lo:hi]
			}
			if weights != nil {
				blockWeights = weights[lo:hi]
			}
			p.prepare(t, g, lo, hi)
			p.expand(t.weights, blockValues, blockWeights)
			p.spread[p.kernel.support](tile, t.weights, t.taps, p.uv[lo:hi])
		}
		if start > j.lo {
			p.add(t.total, tile)
		}
	}
	p.tileToPatch.ToB(patch, t.total)
}

// gatherJob adds what a patch holds for the job's samples to their values.
func (p *Plan) gatherJob(t *tileWork, g *group, j job, patch []float32, values []complex64) {
	clear(patch[len(g.steps)*p.planeSize():])
	p.tileToPatch.ToA(t.tile, patch)
	for lo := j.lo; lo < j.hi; lo += blockSamples {
		hi := min(j.hi, lo+blockSamples)
		p.prepare(t, g, lo, hi)
		p.gather[p.kernel.support](t.tile, t.sums, t.taps, p.uv[lo:hi])
		p.contract(values[lo:hi], t.sums, t.weights)
	}
}
