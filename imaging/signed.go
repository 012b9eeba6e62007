package imaging

import (
	"context"
	"strings"
	"time"

	"github.com/visage/visage/gridding"
	"github.com/visage/visage/sky"
)

// signed runs a method whose models cannot be negative on a sky that can, as
// Stokes Q is: first for the positive emission, with CLEAN's negative emission
// held fixed, and then on what that leaves, with its sign turned.
func signed(positive method) method {
	return func(ctx context.Context, j *job) error {
		started := time.Now()
		cleaned, _, err := j.deconvolve(ctx, true)
		if err != nil {
			return err
		}
		model := cleaned.Model.Clone()
		for i, smoothed := range j.convolve(model).Pix {
			if smoothed >= 0 {
				model.Pix[i] = 0
			}
		}
		var total Reconstruction
		fixed := model
		for _, sign := range []float32{1, -1} {
			half := *j
			half.Result = &Result{Choice: j.Choice, Beam: j.Beam, FittedBeam: j.FittedBeam, PSF: j.PSF, Response: j.Response}
			half.operator, half.parts, half.keeper = offsetOperator{j.operator, fixed, sign}, nil, nil
			if half.Dirty, _, err = half.operator.Residual(ctx, sky.NewImage(j.Grid)); err != nil {
				return err
			}
			if err := positive(ctx, &half); err != nil {
				return err
			}
			r := half.Final()
			model, fixed = fixed.Plus(sign, r.Model), r.Model
			if total.Iterations == 0 {
				total.Method, total.Stop = r.Method, r.Stop
			}
			total.Iterations, total.MajorCycles = total.Iterations+r.Iterations, total.MajorCycles+r.MajorCycles
			for _, warning := range half.Warnings {
				if sign < 0 && (total.Iterations == 0 || !strings.Contains(warning, emptyModel)) {
					j.warn("%s", warning)
				}
			}
		}
		r, err := j.reconstruct(ctx, total.Method, model, started)
		if err == nil {
			r.Iterations, r.MajorCycles, r.Stop = total.Iterations, total.MajorCycles, total.Stop
		}
		return err
	}
}

// offsetOperator sees sign·(sky − fixed). Its residuals and fits alone differ from the operator's.
type offsetOperator struct {
	operator
	fixed *sky.Image
	sign  float32
}

func (o offsetOperator) Residual(ctx context.Context, model *sky.Image) (*sky.Image, gridding.Fit, error) {
	residual, fit, err := o.operator.Residual(ctx, o.fixed.Plus(o.sign, model))
	for i := 0; err == nil && i < len(residual.Pix); i++ {
		residual.Pix[i] *= o.sign
	}
	return residual, fit, err
}

func (o offsetOperator) Fit(ctx context.Context, model *sky.Image) (gridding.Fit, error) {
	return o.operator.Fit(ctx, o.fixed.Plus(o.sign, model))
}
