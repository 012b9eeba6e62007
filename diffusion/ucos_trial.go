package diffusion

import (
	"context"

	"github.com/visage/visage/internal/device"
)

// trial takes the first stages, if their misfit is to decide the noise or the slack.
func (e *search) trial(ctx context.Context, steps int) error {
	stages := steps * 2 / 5
	if e.hints.slack != nil {
		stages = steps * 3 / 5
	} else if e.noiseOf == nil {
		return nil
	}
	for e.stage < stages {
		until := stages
		if e.noiseOf != nil {
			until = min(stages, e.stage+mirrors)
		}
		if err := e.run(ctx, until, until); err != nil {
			return err
		}
		if err := e.lowerNoise(); err != nil {
			return err
		}
	}
	if e.hints.slack == nil {
		return nil
	}
	return e.loosenIfNeeded()
}

// lowerNoise takes the noise from the estimate's residual, if that is less: the
// start's may have held emission. The noise is the unit, so all brightness grows.
func (e *search) lowerNoise() error {
	if e.noiseOf == nil {
		return nil
	}
	e.findMisfit()
	residuals, err := e.results(e.z)
	if err != nil {
		return err
	}
	if noise := e.noiseOf(residuals[0]); noise > 0 && noise < e.unit {
		for _, b := range []device.Buffer{e.Mean, e.Deviation, e.Misfit, e.Anchor, e.origin} {
			e.combine(b, term{Gain: float32(e.unit / noise), X: b})
		}
		e.unit = noise
	}
	return nil
}

// findMisfit leaves the estimate's misfit in z.
func (e *search) findMisfit() {
	e.sum(e.z)
	e.combine(e.z, term{Gain: 1, X: e.Anchor}, term{Gain: -1, X: e.z})
	e.Normal.Apply(e.z, e.z, device.Buffer{}, e.Misfit)
	e.combine(e.z, term{Gain: 1, X: e.z, Y: e.Observed})
}
