package imaging

import (
	"context"
	"slices"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/gridding"
	"github.com/visage/visage/imaging/compact"
	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/sky"
)

// regaining is the operator of self-calibrated data. Once the baseline is
// made, it solves the gains anew for each model whose residual it takes. So
// each posterior sample has gains of its own, and their freedom enters the errors.
type regaining struct {
	operator
	job       *job
	weighting gridding.Weighting
}

// ownsGains reports whether each of a job's models now has gains of its own.
func (j *job) ownsGains() bool {
	return j.calibrator != nil && j.settings.Diffusion() && len(j.Reconstructions) > 0
}

// letGainsVary makes the job's operator a regaining one.
func (j *job) letGainsVary() error {
	weighting, err := j.settings.weighting()
	j.operator = regaining{j.operator, j, weighting}
	return err
}

func (r regaining) Reweighted(weighting gridding.Weighting) (operator, error) {
	o, err := r.operator.Reweighted(weighting)
	return regaining{o, r.job, weighting}, err
}

func (r regaining) Residual(ctx context.Context, model *sky.Image) (*sky.Image, gridding.Fit, error) {
	j, c := r.job, r.job.calibrator
	// The baseline keeps its gains, and a model of only a part of the sky can have none.
	if !j.ownsGains() || model == j.Reconstructions[0].Model || clean.Flux(model) < j.Reconstructions[0].Flux/2 {
		return r.operator.Residual(ctx, model)
	}
	predicted, err := c.predict(ctx, model)
	if err != nil {
		return nil, gridding.Fit{}, err
	}
	gains, _ := c.solve(predicted)
	// The sampler's PSF has the baseline's weights, so they stay.
	bands := slices.Clone(j.data.Bands)
	for b, band := range c.withoutExtended(gains.Apply(c.data)).Bands {
		for i, weight := range band.Weight {
			if weight == 0 {
				band.Vis[i] = j.data.Bands[b].Vis[i]
			}
		}
		bands[b].Vis = band.Vis
	}
	own, err := gridding.NewOperator(bands, j.Grid, r.weighting, gridding.Options{Accuracy: j.settings.Accuracy})
	if err != nil {
		return nil, gridding.Fit{}, err
	}
	return own.Residual(ctx, model)
}

// aligned moves each image of a self-calibrated posterior onto the baseline.
// Gains absorb a shift, which would otherwise blur the mean and pass for an error of shape.
func (j *job) aligned(p posterior) posterior {
	if !j.ownsGains() {
		return p
	}
	reference := j.convolve(j.Reconstructions[0].Model)
	align := func(image *sky.Image) *sky.Image {
		x, y := compact.Offset(j.convolve(image), reference)
		return compact.Shifted(image, x, y)
	}
	out := posterior{samples: make([]*sky.Image, len(p.samples))}
	parallel.For(len(p.samples), func(_, i int) { out.samples[i] = align(p.samples[i]) })
	if p.mean != nil {
		out.mean = align(p.mean)
	}
	return out
}
