package gridding

import (
	"context"
	"fmt"

	"github.com/visage/visage/internal/fft"
	"github.com/visage/visage/internal/memory"
	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/sky"
)

// The oversampled grid never exists whole. A plane goes from patches through
// an FFT along u, for the strips of v that hold samples, to a half-way array,
// and from there through an FFT along v, for the image's strips of x alone, to
// the canvas.

// fourier is what a plan needs between samples and pixels.
type fourier struct {
	tapTable       []float32
	tileToPatch    *fft.Transposition
	alongU, alongV *fft.Plan
	turn           *fft.Transposition // from a strip along u to the half-way array
	stride         int                // between its strips of x
	rows           [][2]int32         // where a strip along v holds the rows south and north, by distance
	mostPatches    int
}

func (p *Plan) newFourier() fourier {
	f := fourier{alongU: fft.NewPlan(p.sizeU)}
	if f.alongV = f.alongU; p.sizeV != p.sizeU {
		f.alongV = fft.NewPlan(p.sizeV)
	}
	if p.flat() {
		f.tapTable = p.kernel.flatPolynomials()
	} else {
		f.tapTable, f.tileToPatch = p.kernel.tapPolynomials(), p.newTileToPatch()
	}
	element, mostColumns := 2*p.lanes, 0
	for _, g := range p.groups {
		f.mostPatches, mostColumns = max(f.mostPatches, len(g.patches)), max(mostColumns, len(g.columns))
	}
	f.stride = (mostColumns*p.lanes + 1) * element // the odd element spreads strips over the cache's sets
	positions := make([]int, p.pixels.strips*p.lanes)
	for x := range positions {
		positions[x] = f.alongU.Position(x - p.grid.Width/2)
	}
	f.turn = fft.NewTurn(positions, f.stride)
	for dy := range p.pixels.distances {
		f.rows = append(f.rows, [2]int32{int32(element * f.alongV.Position(-dy)), int32(element * f.alongV.Position(dy))})
	}
	return f
}

// workspace is the memory of a transform. All but the workers' tiles is borrowed.
type workspace struct {
	patches, halfway, canvas []float32
	workers                  []worker
}

type worker struct {
	tileWork
	strip []float32
}

// begin claims the workspace, and returns the call that gives it back.
func (p *Plan) begin() (end func()) {
	p.mutex.Lock()
	w, loan := &p.work, new(memory.Loan)
	for len(w.workers) < parallel.Workers() {
		w.workers = append(w.workers, worker{tileWork: p.newTileWork()})
	}
	for i := range w.workers {
		w.workers[i].strip = memory.Borrow[float32](loan, 2*p.lanes*max(p.sizeU, p.sizeV))
	}
	w.canvas = memory.Borrow[float32](loan, p.pixels.strips*p.canvasStride())
	w.halfway = memory.Borrow[float32](loan, p.pixels.strips*p.stride)
	w.patches = memory.Borrow[float32](loan, p.mostPatches*p.patchSize())
	return func() {
		loan.Return()
		p.mutex.Unlock()
	}
}

// runJobs runs a group's jobs, a batch at a time.
func (p *Plan) runJobs(ctx context.Context, g *group, sources []source, do func(*tileWork, *group, job, []float32, []source)) error {
	for _, jobs := range g.jobs {
		if err := ctx.Err(); err != nil {
			return err
		}
		parallel.For(len(jobs), func(w, j int) {
			do(&p.work.workers[w].tileWork, g, jobs[j], p.work.patches[jobs[j].patch*p.patchSize():][:p.patchSize()], sources)
		})
	}
	return nil
}

// image returns scale·Re Aᴴ(weights·values), either of which is 1 if nil.
func (p *Plan) image(ctx context.Context, values [][]complex64, weights [][]float32, scale float64) (*sky.Image, error) {
	defer p.begin()()
	workers, sources := p.work.workers, p.sources(values, weights)
	for i := range p.groups {
		g := &p.groups[i]
		if err := p.runJobs(ctx, g, sources, p.spreadJob); err != nil {
			return nil, err
		}
		for plane, steps := range g.steps {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			parallel.For(len(g.columns), func(w, c int) { p.patchesToHalfway(workers[w].strip, g, plane, c) })
			parallel.For(p.pixels.strips, func(w, x int) {
				if i == 0 && plane == 0 {
					clear(p.canvasOf(x))
				}
				p.halfwayToCanvas(workers[w].strip, g, steps, x)
			})
		}
	}
	if len(p.groups) == 0 {
		clear(p.work.canvas)
	}
	return p.develop(float32(scale)), nil
}

// predict adds scale·A·model to values.
func (p *Plan) predict(ctx context.Context, values [][]complex64, model *sky.Image, scale float32) error {
	if model.Grid != p.grid || len(model.Pix) != p.grid.Len() {
		return fmt.Errorf("the model has %d×%d pixels of %v, but the plan is for %d×%d of %v",
			model.Width, model.Height, model.Cell, p.grid.Width, p.grid.Height, p.grid.Cell)
	}
	defer p.begin()()
	p.paint(model, scale)
	workers, sources := p.work.workers, p.sources(values, nil)
	for i := range p.groups {
		g := &p.groups[i]
		for plane, steps := range g.steps {
			if err := ctx.Err(); err != nil {
				return err
			}
			parallel.For(p.pixels.strips, func(w, x int) { p.canvasToHalfway(workers[w].strip, g, steps, x) })
			parallel.For(len(g.columns), func(w, c int) { p.halfwayToPatches(workers[w].strip, g, plane, c) })
		}
		if err := p.runJobs(ctx, g, sources, p.gatherJob); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// eachPiece pairs the patches' pieces in a column with their places in a strip
// along u. One that wraps round comes in two parts.
func (p *Plan) eachPiece(strip []float32, c column, plane int, visit func(piece, place []float32)) {
	element := 2 * p.lanes
	for _, at := range c.pieces {
		piece, place := p.work.patches[at.offset+plane*p.planeSize():][:p.pieceSize()], strip[at.u*element:p.sizeU*element]
		n := min(len(piece), len(place))
		visit(piece[:n], place[:n])
		if n < len(piece) {
			visit(piece[n:], strip[:len(piece)-n])
		}
	}
}

// eachSpan pairs the runs of columns in strip x of the half-way array with
// their places in a strip along v, and passes the gap that comes before each.
// The last gap comes with no run.
func (p *Plan) eachSpan(strip []float32, g *group, x int, visit func(span, place, gap []float32)) {
	size, done := 2*p.lanes*p.lanes, 0
	for lo, hi := 0, 0; lo < len(g.columns); lo = hi {
		first := g.columns[lo].strip
		for hi < len(g.columns) && g.columns[hi].strip == first+hi-lo {
			hi++
		}
		visit(p.work.halfway[x*p.stride:][lo*size:hi*size], strip[first*size:][:(hi-lo)*size], strip[done*size:first*size])
		done = first + hi - lo
	}
	visit(nil, nil, strip[done*size:2*p.lanes*p.sizeV])
}

func (p *Plan) patchesToHalfway(strip []float32, g *group, plane, c int) {
	clear(strip[:2*p.lanes*p.sizeU])
	p.eachPiece(strip, g.columns[c], plane, func(piece, place []float32) { p.add(place, piece) })
	p.alongU.Forward(strip)
	p.turn.ToB(p.work.halfway[c*2*p.lanes*p.lanes:], strip)
}

func (p *Plan) halfwayToPatches(strip []float32, g *group, plane, c int) {
	clear(strip[:2*p.lanes*p.sizeU])
	p.turn.ToA(strip, p.work.halfway[c*2*p.lanes*p.lanes:])
	p.alongU.Inverse(strip)
	p.eachPiece(strip, g.columns[c], plane, func(piece, place []float32) { p.copy(piece, place) })
}

func (p *Plan) halfwayToCanvas(strip []float32, g *group, steps int32, x int) {
	p.eachSpan(strip, g, x, func(span, place, gap []float32) {
		clear(gap)
		p.copy(place, span)
	})
	p.alongV.Forward(strip)
	p.addPlane(p.canvasOf(x), strip, p.phasesOf(x), p.rows, steps)
}

func (p *Plan) canvasToHalfway(strip []float32, g *group, steps int32, x int) {
	clear(strip[:2*p.lanes*p.sizeV])
	p.makePlane(p.canvasOf(x), strip, p.phasesOf(x), p.rows, steps)
	p.alongV.Inverse(strip)
	p.eachSpan(strip, g, x, func(span, place, _ []float32) { p.copy(span, place) })
}
