package diffusion

import (
	"context"
	"math"
"slices"

	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/sky"
)

// smoothStep is the data step that needs only H. With c the denoiser's mean
// and S the diagonal of its deviations, it solves
//
//	x̂ = c + (H + S⁻²)⁻¹(b − Hc)
//
// by conjugate gradients on (SHS + 1)u = S(b − Hc), x̂ = c + Su, and adds the
// next level's noise. It takes b − Hc as the misfit at an anchor image, less
// H(c − anchor), so that H's error scales with that difference and not with
// the brightest source.
type smoothStep struct {
	*chains
	normal         device.Filter
	anchor, misfit device.Buffer // a batch each
	// refresh, unless nil, returns the misfit at a model, in the data's units.
	refresh func(ctx context.Context, model *sky.Image) (*sky.Image, error)
	initial []float32 // the misfit at problem.start, on the canvas

	levels                       scalars // σ, 1/σ′
	cores, estimate device.Buffer
	widest float64
	sigma                        float64
	spread                       device.Buffer // S
	u, residual, direction, bent device.Buffer
	norms                        [2]device.Buffer // of the residual, before and after an iteration
	curvature                    device.Buffer
}

func newSmoothStep(c *chains, normal device.Spectrum, misfit *sky.Image, cores []bool) *smoothStep {
	n := c.shape.Batch
	return &smoothStep{
		chains: c, normal: c.Filter(c.shape, normal), anchor: c.batch(), misfit: c.batch(),
cores: c.From(c.indicator(cores, false)), estimate: c.batch(),
		initial: c.onCanvas(misfit, 1/c.unit), levels: scalars{c.Floats(5)},
widest: math.Sqrt(T.Cap / float64(slices.Max(normal.Gain))),
		spread: c.batch(), u: c.batch(), residual: c.batch(), direction: c.batch(), bent: c.batch(),
		norms: [2]device.Buffer{c.Floats(n), c.Floats(n)}, curvature: c.Floats(n),
	}
}

func (s *smoothStep) prepare(ctx context.Context, n int, sigma, next float64) error {
	on := 0.0
	if sigma < T.On { on = 1 }
	s.levels.set(s.Device, sigma, 1/next, min(sigma, s.widest), on*T.Keep, on*min(sigma, s.widest))
	if n == 0 {
		s.combine(s.anchor, device.Term{Gain: 1, X: s.origin})
		s.combine(s.estimate, device.Term{Gain: 1, X: s.origin})
		for i := range s.shape.Batch {
			s.Device.Upload(s.item(s.misfit, i), s.initial)
		}
		return nil
	}
	if s.refresh == nil || n%int(T.Refresh) != 0 {
		return nil
	}
	// Move each anchor to the last step's estimate.
	s.combine(s.anchor, device.Term{Gain: 1, X: s.estimate})
	models, err := s.images(s.anchor, 1)
	for i, model := range models {
		misfit, err := s.refresh(ctx, model)
		if err != nil {
			return err
		}
		s.Device.Upload(s.item(s.misfit, i), s.onCanvas(misfit, 1/s.unit))
	}
	return err
}

func (s *smoothStep) item(b device.Buffer, i int) device.Buffer {
	n := b.Len / s.shape.Batch
	return b.Slice(i*n, (i+1)*n)
}

type term = device.Term

func (s *smoothStep) guess() {
	s.combine(s.mean, term{Gain: 1, Num: s.levels.at(0), X: s.mean, Y: s.inside})
	s.combine(s.estimate, term{Gain: 1, X: s.mean}, term{Gain: -1, Num: s.levels.at(3), X: s.mean, Y: s.cores}, term{Gain: 1, Num: s.levels.at(3), X: s.estimate, Y: s.cores})
}

func (s *smoothStep) correct() {
	width := s.levels.at(2)
	s.combine(s.spread, term{Gain: float32(T.Gain), Num: width, X: s.deviation, Y: s.inside}, term{Gain: float32(T.Floor), Num: width, X: s.inside}, term{Gain: float32(T.Core), Num: s.levels.at(4), X: s.inside, Y: s.cores})
	s.combine(s.bent, term{Gain: 1, X: s.anchor}, term{Gain: -1, X: s.estimate})
	s.normal.Apply(s.bent, s.bent, s.inside, s.misfit)
	s.combine(s.residual, term{Gain: 1, X: s.bent, Y: s.spread})
	s.solve()
	s.combine(s.estimate, term{Gain: 1, X: s.estimate}, term{Gain: 1, X: s.u, Y: s.spread})
}

func (s *smoothStep) call() {
	perNext := s.levels.at(1)
	a := float32(math.Sqrt(1 - T.Eta*T.Eta))
	s.combine(s.fresh, term{Gain: float32(T.Eta), X: s.fresh}, term{Gain: a, X: s.noisy}, term{Gain: -a, X: s.mean})
	s.guess()
	s.correct()
	s.combine(s.noisy, term{Gain: 1, Num: perNext, X: s.mean}, term{Gain: 1, Num: perNext, X: s.u, Y: s.spread}, term{Gain: 1, X: s.fresh})
}

func (s *smoothStep) finish() device.Buffer {
	s.guess()
	if T.EndData > 0 {
		floor := T.Floor
		T.Floor *= T.EndData - 1
		s.correct()
		T.Floor = floor
	}
	return s.estimate
}

// solve finds u, given the right-hand side in residual.
func (s *smoothStep) solve() {
	type term = device.Term
	before, after := s.norms[0], s.norms[1]
	s.combine(s.direction, term{Gain: 1, X: s.residual})
	s.Device.Dot(before, s.residual, s.residual)
	for i := range int(T.Iter) {
		s.normal.Apply(s.bent, s.direction, s.spread, s.direction)
		s.Device.Dot(s.curvature, s.direction, s.bent)
		advance := []term{{Gain: 1, Num: before, Den: s.curvature, X: s.direction}, {Gain: 1, X: s.u}}
		s.combine(s.u, advance[:min(i+1, 2)]...) // u starts from zero
		if i == int(T.Iter)-1 {
			return
		}
		s.combine(s.residual, term{Gain: 1, X: s.residual}, term{Gain: -1, Num: before, Den: s.curvature, X: s.bent})
		s.Device.Dot(after, s.residual, s.residual)
		s.combine(s.direction, term{Gain: 1, X: s.residual}, term{Gain: 1, Num: after, Den: before, X: s.direction})
		before, after = after, before
	}
}
