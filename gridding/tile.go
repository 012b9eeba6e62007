package gridding

import (
	"github.com/visage/visage/internal/fft"
	"github.com/visage/visage/internal/memory"
)

// A job grids into a tile buffer, indexed by [u][v][plane][re, im], so that a
// cell is one vector. It adds that to a patch, indexed by [plane][strip of v][u]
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

// flushSamples is about the most that are summed in a row, to bound float32's error.
const flushSamples = 2048

// tileWork is one goroutine's memory for jobs.
type tileWork struct {
	*block
	tile, total []float32
	taps        []float32 // [tap][sample][u, v]; but see flatTaps
	weights     []float32 // a cell for each sample
	sums        []float32 // likewise
	offsets     [flatBlocks]int
}

func (l *layout) newTileWork() tileWork {
	size := l.patchRows() * tileRow(l.lanes)
	return tileWork{
		block: new(block), offsets: l.flatOffsets(),
		tile: memory.Make[float32](size), total: memory.Make[float32](size), taps: memory.Make[float32](maxSupport * tapStride),
		weights: memory.Make[float32](blockSamples * l.lanes), sums: memory.Make[float32](blockSamples * l.lanes),
	}
}

// take moves the first runs to the block, and returns the number of their samples.
func (p *Plan) take(t *tileWork, with takeFunc, runs *[]run, sources []source) int {
	n, used := with(&t.uv[0][0], &(*runs)[0].row, len(*runs), &sources[0].channels, &p.frame.perMetreHz[0])
	*runs = (*runs)[used:]
	return n
}

// prepare evaluates the windows and plane weights of a block.
func (p *Plan) prepare(t *tileWork, g *group, n int) {
	p.evaluateTaps(t.taps, &t.uv[0][0], n, p.tapTable, p.kernel.support)
	p.evaluateWeights(t.weights, &t.w[0], n, g.weights, p.w.terms, int(p.w.binShift()))
}

// spreadJob adds a job's samples to its patch.
func (p *Plan) spreadJob(t *tileWork, g *group, j job, patch []float32, sources []source) {
	if p.flat() {
		p.spreadFlatJob(t, j, patch, sources)
		return
	}
	if !j.first {
		p.tileToPatch.ToA(t.total, patch)
	}
	for runs, direct := j.runs, j.first; len(runs) > 0; direct = false {
		tile := t.tile
		if direct {
			tile = t.total
		}
		clear(tile)
		for summed := 0; summed < flushSamples && len(runs) > 0; {
			n := p.take(t, p.load, &runs, sources)
			summed += n
			p.prepare(t, g, n)
			p.expand(t.weights, t.values[:n])
			p.spread[p.kernel.support](tile, t.weights, t.taps, t.uv[:n])
		}
		if !direct {
			p.add(t.total, tile)
		}
	}
	p.tileToPatch.ToB(patch, t.total)
}

// gatherJob adds what a patch holds for the job's samples to their values.
func (p *Plan) gatherJob(t *tileWork, g *group, j job, patch []float32, sources []source) {
	if p.flat() {
		p.gatherFlatJob(t, j, patch, sources)
		return
	}
	if j.first {
		clear(patch[len(g.steps)*p.planeSize():])
	}
	p.tileToPatch.ToA(t.tile, patch)
	for runs := j.runs; len(runs) > 0; {
		n := p.take(t, p.aim, &runs, sources)
		p.prepare(t, g, n)
		p.gather[p.kernel.support](t.tile, t.sums, t.taps, t.uv[:n])
		p.contract(t.targets[:n], t.values[:n], t.sums, t.weights)
	}
}
