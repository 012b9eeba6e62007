package imaging

import (
	"context"
	"slices"

	"github.com/visage/visage/imaging/compact"
	"github.com/visage/visage/imaging/selfcal"
)

// A sparse array's amplitudes settle for this signal-to-noise ratio, since its
// few stations are far worse calibrated.
const sparseAmplitudeSNR = 10

// calibrateSparse takes the gains from a compact fit, which solves them in
// turn with its image. CLEAN could fit any gains of so few stations.
func (c *calibrator) calibrateSparse(ctx context.Context, j *job) error {
	problem, err := j.compactProblem(c.prepared)
	if err != nil {
		return err
	}
	fit, err := c.fitSparse(ctx, j, problem)
	if err == nil {
		fit, err = fit.Tighten(ctx)
	}
	if err != nil {
		return err
	}
	model, err := j.adoptFit(ctx, fit, c.prepared)
	if err != nil {
		return err
	}
	c.skyModel = j.sky
	predicted, err := c.predict(ctx, model)
	if err != nil {
		return err
	}
	if err := c.chooseOptions(j.settings, predicted, true, sparseAmplitudeSNR); err != nil {
		return err
	}
	gains, misfit := c.solve(predicted)
	if err := c.checkExplained(predicted, misfit); err != nil {
		return err
	}
	return c.accept(ctx, j, gains)
}

// fitSparse goes on from the image of the data as they are if that fits them,
// which keeps its position. Otherwise it searches, and centres what it finds.
func (c *calibrator) fitSparse(ctx context.Context, j *job, problem compact.Problem) (fit *compact.Fit, err error) {
	gains := selfcal.Options{AmplitudeErrors: c.errors}
	if !c.prepared.wandering {
		if fit, err = j.fitCalibrated(ctx, problem); err != nil {
			return nil, err
		}
		if c.coherent = fit.ChiSquared <= allowedMisfit(problem, fit); c.coherent {
			problem.Grid, problem.Support, gains.PhaseError = fit.Grid, fit.Support, calibratedPhase
			return problem.Solve(ctx, problem.Blur(fit.Model), &gains)
		}
	}
	fit = nil
	for _, problem.Grid = range j.fitGrids() {
		next, err := problem.Search(ctx, gains)
		if err != nil {
			return nil, err
		}
		if fit == nil || next.Cost < fit.Cost {
			fit = next
		}
		if fit.ChiSquared <= goodMisfit {
			break
		}
	}
	support := compact.Resample(j.mask, j.Grid, fit.Grid)
	if !slices.Contains(support, true) {
		support = nil
	}
	return fit.Centred(ctx, support)
}
