package diffusion

import (
	"context"
	"errors"
	"slices"

	"github.com/visage/visage/diffusion/internal/condition"
	"github.com/visage/visage/diffusion/unet"
	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/sky"
)

// UCoS samples a posterior with its exact score. Given the data and a noisy
// image x, all that is known of the sky is ξ = b + x/σ². A conditional network
// estimates the sky's mean r(ξ, σ), and the score is (r − x)/σ².
//
// With no x, r is the posterior mean itself. That takes calls of the network
// until it settles, and each sample then takes a third of Steps.
//
// A network that is tied to one coverage needs no H: that is UCoS as published.
// Any other applies H between its calls.
type UCoS Sampler

// mostStages bounds the calls of the network for the posterior mean. From a
// start that fits, a long search gains nothing, and would grow diffuse emission
// out of errors of calibration.
func (s UCoS) mostStages(p problem) int {
	switch {
	case s.Prior.Tie != nil:
		return condition.TiedStages
	case p.start != nil:
		return s.Steps + s.Steps/5
	}
	return 3 * s.Steps
}

// Levels is the number of calls of the network for each sample.
func (s UCoS) Levels() int { return max(2, (s.Steps+2)/3) }

// Sample returns the posterior mean, and hands n samples to yield in order.
// Each depends on the seed and its number, and not on the device's batches.
func (s UCoS) Sample(ctx context.Context, data Data, n int, yield func(*sky.Image)) (*sky.Image, error) {
	p, err := Sampler(s).problemOf(data, n)
	switch {
	case err != nil:
		return nil, err
	case !s.Prior.Conditional:
		return nil, errors.New("the prior is a denoiser, which serves DDRM alone; use --method ddrm, or train one with --conditional")
	case p.kernel == nil || s.Prior.Tie != nil && p.dirty == nil:
		return nil, errors.New("UCoS needs data, and for a network that is tied to their coverage, their dirty image")
	}
	if err := s.Prior.Tie.Check(p.kernel); err != nil {
		return nil, err
	}
	total := s.mostStages(p) + n*s.Levels()
	report := func(calls int) { s.Progress.Report("sampling", calls, total) }
	centre, err := s.findCentre(ctx, p, report)
	if err != nil {
		return nil, err
	}
	levels, err := s.Schedule.Levels(centre.first, centre.last, s.Levels())
	if err != nil {
		return nil, err
	}
	w, err := largestBatch(s.Device, p.grid, n, func(batch int) (*walk, error) { return s.newWalk(centre, levels, batch) })
	if err != nil {
		return nil, err
	}
	defer w.Free()
	for first, batch := 0, w.shape.Batch; first < n; first += batch {
		w.setKeys(s.Seed, s.First+first, 0)
		samples, err := w.run(ctx, func(level int) { report(s.mostStages(p) + first*len(levels) + level*min(batch, n-first)) })
		if err != nil {
			return nil, err
		}
		for i, sample := range samples[:min(batch, n-first)] {
			// Each sample has its own guess at how far the mean had still to go.
			ahead, _ := device.NormalPair(device.Key(s.Seed, s.First+first+i, 1), 0)
			yield(p.crop.pasted(sample.Plus(1, centre.loose).Plus(ahead, centre.drift)))
		}
	}
	report(total)
	return p.crop.pasted(centre.mean.Plus(1, centre.loose)), nil
}

// estimator is a conditional network at work on a canvas.
type estimator struct {
	*canvas
	*condition.Stage
	z, mean, deviation device.Buffer // the network's input and outputs
	mirrors            int           // that it may use; the first two are upright and half a turn
	guidance           unet.Guidance
	pass               func(mirror int) // through the network
}

// newEstimator returns an estimator that must be freed even if its Err is set.
func newEstimator(d Device, prior *unet.Model, p problem, batch int) *estimator {
	c := newCanvas(d, prior.Architecture, p, batch)
	e := &estimator{canvas: c, z: c.batch(), mean: c.batch(), deviation: c.batch(), guidance: unet.NewGuidance(&c.Arena, c.shape)}
	each := func(image *sky.Image) device.Buffer { return c.From(slices.Repeat(c.inNoiseUnits(image), batch)) }
	given := condition.Problem{Coverage: condition.NewCoverage(p.kernel, c.shape), Observed: c.From(c.indicator(nil)), Inside: c.inside}
	if prior.Tie == nil {
		normal := c.spectrum(p.kernel)
		given.Normal, given.Highest = c.Filter(c.shape, normal), float64(slices.Max(normal.Gain))
		given.Misfit, given.Anchor = each(p.misfit), each(p.start)
	} else {
		given.Misfit = each(p.dirty)
	}
	e.Stage = condition.NewStage(&c.Arena, c.shape, given)
	// The mirror of a coverage is another, which a tied network does not know.
	e.mirrors = mirrors
	if prior.Tie != nil {
		e.mirrors = 2
	}
	e.pass = c.network(prior, e.mean, e.deviation, e.z, e.guidance)
	return e
}

// program records one stage of the estimates, in one of the mirrors.
func (e *estimator) program(a *device.Arena, level *condition.Level, mirror int) device.Program {
	return a.Record(func() {
		e.Show(level, e.z, e.guidance)
		e.pass(mirror % e.mirrors)
		e.Accept(e.mean, e.deviation)
	})
}
