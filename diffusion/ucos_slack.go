package diffusion

import (
	"cmp"
	"context"
	"math"

	"github.com/visage/visage/diffusion/internal/condition"
)

const (
	// Slack is used while the misfit near a core is above tolerated times the noise.
	tolerated = 5
	// toleratedRMS is the same for the misfit's rms over the image.
	toleratedRMS = 1.2
	// After the network's last stage, a model that misses gets up to polishes long solves.
	polishes, polishIterations = 3, 40
)

// slack returns each pixel's, on the canvas.
func (e *search) slack() []float32 {
	slack := e.inNoiseUnits(e.hints.slack)
	for i, inside := range e.indicator(e.support) {
		slack[i] = inside * min(slack[i], mostSlack)
	}
	return slack
}

// miss leaves the estimate's misfit in z. It reports whether that is too large
// at a pixel with slack, and whether it is over the whole image.
func (e *search) miss(slack []float32) (cores, whole bool, err error) {
	e.findMisfit()
	err = e.Device.Download(e.host, e.z)
	var squares float64
	for i, misfit := range e.host {
		cores = cores || slack[i] > 0 && math.Abs(float64(misfit)) > tolerated
		squares += float64(misfit) * float64(misfit)
	}
	return cores, squares > toleratedRMS*toleratedRMS*float64(e.grid.Len()), err
}

// loosenIfNeeded adds slack, which costs detail and leaves ripples, if the cores do not fit.
func (e *search) loosenIfNeeded() error {
	slack := e.slack()
	if cores, _, err := e.miss(slack); err != nil || !cores {
		return err
	}
	e.Loosen(&e.Arena, slack)
	// Where slack is widest, the model goes back to the start, which fitted.
	kept := e.inNoiseUnits(e.hints.slack)
	for i, v := range kept {
		kept[i] = saturate(v, mostSlack) * slack[i] / mostSlack
	}
	share := e.From(kept)
	if err := e.record(); err != nil {
		return err
	}
	e.combine(e.Loose, term{Gain: 1, X: e.origin, Y: share}, term{Gain: -1, X: e.Mean, Y: share})
	return nil
}

// polish lets the loose part take up what the network's own errors leave of the
// misfit: at the brightest cores, and under coverage so sparse that a few modes
// are known far better than any pixel.
func (e *search) polish(ctx context.Context) error {
	slack := e.slack()
	var solver *condition.Solver
	for range polishes {
		if err := cmp.Or(ctx.Err(), e.moveAnchor(ctx)); err != nil {
			return err
		}
		cores, whole, err := e.miss(slack)
		if cores = cores && e.Loose.Len > 0; err != nil || !cores && !whole {
			return err
		}
		if solver == nil {
			solver = condition.NewSolver(&e.Arena, e.shape)
			solver.Iterations = polishIterations
		}
		if e.Loose.Len == 0 {
			e.Loose = e.batch()
		}
		if err := e.Err(); err != nil {
			return err
		}
		spread := e.mean // free between stages
		if cores {
			e.Device.Upload(spread, slack)
		} else {
			e.combine(spread, term{Gain: 1, X: e.Deviation})
		}
		solver.Solve(e.Normal, spread, e.z)
		e.combine(e.Loose, term{Gain: 1, X: e.Loose}, term{Gain: 1, X: solver.U, Y: spread})
	}
	return nil
}
