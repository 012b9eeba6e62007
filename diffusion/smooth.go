package diffusion

import (
	"context"
	"math"
	"slices"

	"github.com/visage/visage/diffusion/internal/condition"
	"github.com/visage/visage/internal/device"
)

const (
	// refreshInterval is the number of steps between two true misfits.
	refreshInterval = 4
)

// smoothStep is the data step that needs only H. With c the denoiser's mean
// and S a diagonal that follows its deviation, it finds
//
//	x̂ = c + (H + S⁻²)⁻¹(b − Hc)
//
// by conjugate gradients on (SHS + 1)u = S(b − Hc), x̂ = c + Su, and adds the
// next level's noise. It takes b − Hc as the misfit at an anchor image, less
// H(c − anchor), so that H's error scales with that difference and not with
// the brightest source.
type smoothStep struct {
	*chains
	normal  device.Filter
	widest  float64   // the largest σ that S follows
	initial []float32 // the misfit at problem.start, on the canvas

	floor, keep, widen device.Buffer // one image each; see hints
	levels             scalars

	// A batch each.
	anchor, misfit, estimate, spread device.Buffer
	solver                           *condition.Solver
}

// The scalars of a step.
const (
	levelSigma   = iota
	levelPerNext // 1/σ′
	levelWidth   // σ, as far as S follows it
	levelCount
)

func newSmoothStep(c *chains) dataStep {
	normal, h := c.spectrum(c.kernel), c.hints
	keep, widen := h.slackMaps(c)
	return &smoothStep{
		chains: c, normal: c.Filter(c.shape, normal), widest: math.Sqrt(condition.Stiffest / float64(slices.Max(normal.Gain))),
		initial: c.inNoiseUnits(c.misfit), levels: scalars{c.Floats(levelCount)},
		floor: c.From(h.floor(c, normal)), keep: c.From(keep), widen: c.From(widen),
		anchor: c.batch(), misfit: c.batch(), estimate: c.batch(), spread: c.batch(),
		solver: condition.NewSolver(&c.Arena, c.shape),
	}
}

func (s *smoothStep) prepare(ctx context.Context, n int, sigma, next float64) error {
	s.levels.set(s.Device, sigma, 1/next, min(sigma, s.widest))
	switch {
	case n == 0:
		s.combine(s.anchor, term{Gain: 1, X: s.origin})
		s.combine(s.estimate, term{Gain: 1, X: s.origin})
		s.Device.Upload(s.item(s.spread, 0), s.initial)
		s.combine(s.misfit, term{Gain: 1, X: s.item(s.spread, 0)})
	case s.refresh != nil && n%refreshInterval == 0 && next < sigma: // the last level has no data step
		s.combine(s.anchor, term{Gain: 1, X: s.estimate})
		return s.refreshMisfits(ctx, s.misfit, s.anchor, nil)
	}
	return nil
}

// sample sets the estimate to c: the denoiser's mean, except where slack keeps
// the last estimate. It leaves the mean in the sampler's unit.
func (s *smoothStep) sample() device.Buffer {
	s.combine(s.mean, term{Gain: 1, Num: s.levels.at(levelSigma), X: s.mean, Y: s.inside})
	s.combine(s.estimate, term{Gain: 1, X: s.mean}, term{Gain: -1, X: s.mean, Y: s.keep}, term{Gain: 1, X: s.estimate, Y: s.keep})
	return s.estimate
}

func (s *smoothStep) call() {
	width, perNext := s.levels.at(levelWidth), s.levels.at(levelPerNext)
	s.sample()
	s.combine(s.spread, term{Gain: spreadGain, Num: width, X: s.deviation, Y: s.inside}, term{Gain: 1, Num: width, X: s.floor, Y: s.inside},
		term{Gain: 1, Num: width, X: s.widen, Y: s.inside})
	u := s.solver.U
	s.combine(u, term{Gain: 1, X: s.anchor}, term{Gain: -1, X: s.estimate})
	s.normal.Apply(u, u, device.Buffer{}, s.misfit)
	s.solver.Solve(s.normal, s.spread, u)
	s.combine(s.estimate, term{Gain: 1, X: s.estimate}, term{Gain: 1, X: u, Y: s.spread})
	// The network goes on from its own mean, so it never sees what slack keeps.
	s.combine(s.noisy, term{Gain: 1, Num: perNext, X: s.mean}, term{Gain: 1, Num: perNext, X: u, Y: s.spread}, term{Gain: 1, X: s.fresh})
}
