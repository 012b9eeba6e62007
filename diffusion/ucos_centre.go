package diffusion

import (
	"cmp"
	"context"

	"github.com/visage/visage/diffusion/internal/condition"
	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/sky"
)

// docs/ucos.md says how these constants were chosen.
const (
	// A start is taken to be off by startShare of each pixel, plus startFloor
	// times the floor, and never by more than startBound times the floor.
	startShare, startFloor, startBound = 0.3, 0.5, 30
	// averaged is the most stages, counted from the last, whose estimates make the mean.
	averaged = 8
)

// centre is a posterior's mean, from which its samples start.
type centre struct {
	// problem is that of the samples: its start leaves loose out.
	problem
	mean        *sky.Image // the prior's part
	loose       *sky.Image // nil, or the part that slack allows, which all samples share
	drift       *sky.Image // about how far a longer search would move the mean
	deviation   []float32  // of the mean, on the canvas
	first, last float64    // noise levels
}

// search takes one estimate to the posterior mean, stage by stage.
type search struct {
	*estimator
	level    *condition.Level
	programs [mirrors]device.Program
	stage    int
	leaking  bool // the next stage starts with a leak
	report   func(calls int)
}

func (s UCoS) findCentre(ctx context.Context, p problem, report func(calls int)) (*centre, error) {
	if s.Prior.Tie != nil { // it has learnt from blank starts, and must not meet the operator
		p.start, p.refresh, p.noiseOf, p.hints = nil, nil, nil, hints{}
	}
	e := &search{estimator: newEstimator(s.Device, s.Prior, p, 1), report: report}
	defer e.Free()
	e.level = e.NewLevel(&e.Arena, 0)
	if err := e.record(); err != nil {
		return nil, err
	}
	e.begin()
	if err := e.trial(ctx, s.Steps); err != nil {
		return nil, err
	}
	tail, drift := min(averaged, max(1, s.Steps*2/5)), e.batch()
	var err error
	switch {
	case s.Prior.Tie != nil:
		tail = 1
		err = e.run(ctx, s.mostStages(p)-tail, 0)
	case e.Loose.Len > 0: // it would trade flux with the mean without end
		err = e.run(ctx, e.stage+tail/2, e.stage+tail/2+tail)
	default:
		err = e.settle(ctx, s.mostStages(p)-tail, drift)
	}
	if err != nil {
		return nil, err
	}
	// The levels follow the deviation from before the last stages restrain it.
	c := &centre{deviation: make([]float32, e.shape.Len())}
	if err := e.Device.Download(c.deviation, e.Deviation); err != nil {
		return nil, err
	}
	c.first, c.last = e.NoiseLevels(c.deviation)
	if err := e.average(ctx, tail); err != nil {
		return nil, err
	}
	if e.start != nil {
		if err := e.polish(ctx); err != nil {
			return nil, err
		}
	}
	return c, e.download(c, drift)
}

// average takes the last n stages, and makes their average the estimate.
func (e *search) average(ctx context.Context, n int) error {
	share, sums := 1/float32(n), []device.Buffer{e.batch(), e.batch()}
	if err := e.Err(); err != nil {
		return err
	}
	for end := e.stage + n; e.stage < end; {
		if err := e.run(ctx, e.stage+1, end); err != nil {
			return err
		}
		for i, part := range e.parts() {
			e.combine(sums[i], term{Gain: 1, X: sums[i]}, term{Gain: share, X: part})
		}
	}
	for i, part := range e.parts() {
		e.combine(part, term{Gain: 1, X: sums[i]})
	}
	return nil
}

// download gives c the estimate.
func (e *search) download(c *centre, drift device.Buffer) (failure error) {
	image := func(b device.Buffer) *sky.Image {
		images, err := e.results(b)
		if failure = cmp.Or(failure, err); err != nil {
			return nil
		}
		return images[0]
	}
	c.problem, c.mean, c.drift = e.problem, image(e.Mean), image(drift)
	if e.refresh != nil {
		c.start, c.misfit = image(e.Anchor), image(e.Misfit)
	}
	if e.Loose.Len > 0 {
		c.loose = image(e.Loose)
	}
	if failure != nil {
		return failure
	}
	c.start = c.start.Plus(-1, c.loose)
	return e.Device.Download(c.deviation, e.Deviation)
}

func (e *search) record() error {
	for mirror := range e.programs {
		e.programs[mirror] = e.program(&e.Arena, e.level, mirror)
	}
	return e.Err()
}

// parts are the buffers whose sum is the model.
func (e *search) parts() []device.Buffer {
	if e.Loose.Len == 0 {
		return []device.Buffer{e.Mean}
	}
	return []device.Buffer{e.Mean, e.Loose}
}

// sum writes the model to dst.
func (e *search) sum(dst device.Buffer) {
	var terms []term
	for _, part := range e.parts() {
		terms = append(terms, term{Gain: 1, X: part})
	}
	e.combine(dst, terms...)
}

// moveAnchor takes the model's true misfit, where H is only nearly a convolution.
func (e *search) moveAnchor(ctx context.Context) error {
	if e.refresh == nil {
		return nil
	}
	e.sum(e.Anchor)
	return e.refreshMisfits(ctx, e.Misfit, e.Anchor, nil)
}

// begin sets the first estimate.
func (e *search) begin() {
	if e.start == nil {
		e.Device.Upload(e.Deviation, e.FirstDeviation(e.inNoiseUnits(e.dirty)))
		return
	}
	deviation := e.inNoiseUnits(e.start)
	e.Device.Upload(e.Mean, deviation)
	for i, v := range deviation {
		deviation[i] = float32(startShare*float64(max(v, 0)) + startFloor*e.Floor(0))
	}
	e.Device.Upload(e.Deviation, deviation)
}

// run takes the stages before until. They are restrained as they near end.
func (e *search) run(ctx context.Context, until, end int) error {
	for ; e.stage < until; e.stage++ {
		e.report(e.stage)
		if err := ctx.Err(); err != nil {
			return err
		}
		if e.stage > 0 && e.stage%refreshInterval == 0 {
			if err := e.moveAnchor(ctx); err != nil {
				return err
			}
		}
		if e.leaking { // after the refresh, whose gains would otherwise take up the loss
			e.combine(e.Mean, term{Gain: 1, X: e.Mean}, term{Gain: -leak, X: e.Deviation})
			e.leaking = false
		}
		if e.Normal != nil {
			e.Restrain(end - 1 - e.stage)
		}
		if e.start != nil {
			e.Bound(startBound)
		}
		e.programs[e.stage%mirrors].Run()
	}
	return nil
}
