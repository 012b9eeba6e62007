package diffusion

import (
	"context"
	"math"

	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/sky"
)

// walk is a batch of UCoS's samples on their way down the noise levels. They
// follow the flow dx/dσ = (x − r)/σ, which keeps x distributed as the posterior
// plus noise of deviation σ.
type walk struct {
	*canvas
	levels   []float64
	noisy, r device.Buffer
	previous device.Buffer // r at the level before

	reset    func()                                 // sets r to the posterior mean
	estimate func(ctx context.Context, n int) error // sets r for the n-th level
}

func (s UCoS) newWalk(c *centre, levels []float64, batch int) (*walk, error) {
	e := newEstimator(s.Device, s.Prior, c.problem, batch)
	mean, deviation, misfit := e.From(e.inNoiseUnits(c.mean)), e.From(c.deviation), e.From(e.inNoiseUnits(c.misfit))
	// Only one level's filters are in memory at a time.
	atLevel := func(n int, use func(device.Program)) error {
		a := &device.Arena{Device: s.Device}
		defer a.Free()
		if program := e.program(a, e.NewLevel(a, 1/(levels[n]*levels[n])), n); a.Err() == nil {
			use(program)
		}
		return a.Err()
	}
	w := &walk{
		canvas: e.canvas, levels: levels, noisy: e.Noisy, r: e.Mean, previous: e.batch(),
		reset: func() {
			e.combine(e.Mean, term{Gain: 1, X: mean})
			e.combine(e.Deviation, term{Gain: 1, X: deviation})
			if e.refresh != nil {
				e.combine(e.Anchor, term{Gain: 1, X: e.origin})
				e.combine(e.Misfit, term{Gain: 1, X: misfit})
			}
		},
		estimate: func(ctx context.Context, n int) error {
			if e.refresh != nil && n > 0 && n%refreshInterval == 0 {
				e.combine(e.Anchor, term{Gain: 1, X: e.Mean})
				if err := e.refreshMisfits(ctx, e.Misfit, e.Anchor, c.loose); err != nil {
					return err
				}
			}
			return atLevel(n, device.Program.Run)
		},
	}
	if err := e.Err(); err != nil {
		return w, err
	}
	return w, atLevel(0, func(device.Program) {}) // shows whether the batch fits
}

// run draws the samples that the canvas's keys name. Its steps are of second
// order: they extrapolate r in log σ from the last two levels.
func (w *walk) run(ctx context.Context, report func(level int)) ([]*sky.Image, error) {
	w.reset()
	w.Device.Noise(w.noisy, w.keys)
	w.combine(w.noisy, term{Gain: 1, X: w.r}, term{Gain: float32(w.levels[0]), X: w.noisy})
	for n, sigma := range w.levels {
		report(n)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		w.combine(w.previous, term{Gain: 1, X: w.r})
		if err := w.estimate(ctx, n); err != nil {
			return nil, err
		}
		if n == len(w.levels)-1 {
			break
		}
		kept, ahead := w.levels[n+1]/sigma, 0.0
		if n > 0 {
			ahead = math.Log(kept) / math.Log(sigma/w.levels[n-1]) / 2
		}
		w.combine(w.noisy, term{Gain: float32(kept), X: w.noisy},
			term{Gain: float32((1 - kept) * (1 + ahead)), X: w.r}, term{Gain: float32(-(1 - kept) * ahead), X: w.previous})
	}
	return w.results(w.r)
}
