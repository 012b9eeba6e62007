package diffusion

import (
	"cmp"
	"context"
	"math"

	"github.com/visage/visage/diffusion/internal/condition"
	"github.com/visage/visage/internal/device"
)

const (
	// Slack is used while the misfit near a core is above tolerated times the noise.
	tolerated = 5
	// After the network's last stage, slack gets up to polishes long solves.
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

// coresMiss leaves the estimate's misfit in z, and reports whether it is too large where there is slack.
func (e *search) coresMiss(slack []float32) (bool, error) {
	e.sum(e.z)
	e.combine(e.z, term{Gain: 1, X: e.Anchor}, term{Gain: -1, X: e.z})
	e.Normal.Apply(e.z, e.z, device.Buffer{}, e.Misfit)
	err := e.Device.Download(e.host, e.z)
	for i, misfit := range e.host {
		if slack[i] > 0 && math.Abs(float64(misfit)) > tolerated {
			return true, err
		}
	}
	return false, err
}

// loosenIfNeeded tries half of the stages without slack, which costs detail
// and leaves ripples, and adds it for the rest if the cores do not fit.
func (e *search) loosenIfNeeded(ctx context.Context) error {
	if err := e.run(ctx, e.stages/2, e.stages/2); err != nil {
		return err
	}
	slack := e.slack()
	if needed, err := e.coresMiss(slack); err != nil || !needed {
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

// polish lets the loose part alone take up what the network's own errors leave
// of the misfit at the brightest cores.
func (e *search) polish(ctx context.Context) error {
	slack := e.slack()
	spread, solver := e.From(slack), condition.NewSolver(&e.Arena, e.shape)
	if err := e.Err(); err != nil {
		return err
	}
	solver.Iterations = polishIterations
	for range polishes {
		if err := cmp.Or(ctx.Err(), e.moveAnchor(ctx)); err != nil {
			return err
		}
		if needed, err := e.coresMiss(slack); err != nil || !needed {
			return err
		}
		solver.Solve(e.Normal, spread, e.z)
		e.combine(e.Loose, term{Gain: 1, X: e.Loose}, term{Gain: 1, X: solver.U, Y: spread})
	}
	return nil
}
