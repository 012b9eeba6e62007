// Package clean deconvolves images by Högbom's and the multi-scale CLEAN, and
// fits and applies the restoring beam. It never sees a visibility.
package clean

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/visage/visage/sky"
)

// Settings says how to deconvolve.
type Settings struct {
	// Scales are the FWHMs, in pixels, of the Gaussians that the model is made
	// of; 0 is a point. None means points alone: Högbom's CLEAN.
	Scales []float64

	MaxComponents int
	// Gain is the share of the peak that a component takes. Above about 0.3,
	// smooth emission breaks up into spots.
	Gain float64
	// MajorGain is the share of the peak that a minor cycle removes before the
	// whole residual is brought up to date. Near 1, sidelobes enter the model.
	MajorGain float64

	// Threshold and AutoThreshold, which counts standard deviations of the
	// residual, end the work at whichever peak is higher.
	Threshold     sky.Flux
	AutoThreshold float64
	// AutoMask is the peak, in standard deviations, below which components go
	// only beside earlier ones. Without it, an AutoThreshold under 3 fits noise.
	AutoMask float64
	// Mask says, by pixel, where the model may have flux. Nil is everywhere.
	Mask []bool

	// ThermalNoise is the rms that noise alone would give the dirty image, or
	// more. For a sparse array, it tells a residual full of sidelobes from one of
	// noise, and shows when the model eats the noise. Zero means it is not known.
	ThermalNoise float64
	// PSFError is how far convolution with the PSF may miss the true response
	// to a source, as a share of its peak. The first major cycle goes as deep as
	// that allows; later ones use the error that they measure.
	PSFError float64
}

// An Operator returns the true residual of a model, in a new image: the dirty
// image minus the instrument's response to the model. A call is a major cycle.
// It may also give a tighter Settings.ThermalNoise, or else 0.
type Operator func(ctx context.Context, model *sky.Image) (residual *sky.Image, thermalNoise float64, err error)

// Stop is the reason why a deconvolution ended.
type Stop string

// The reasons.
const (
	ReachedThreshold Stop = "the residual reached the threshold"
	OnlyNoise        Stop = "the image holds only noise"
	ReachedLimit     Stop = "it reached the limit on components"
	Diverged         Stop = "it diverged"
)

// Result is the outcome of Deconvolve.
type Result struct {
	Model    *sky.Image // in Jy/pixel
	Residual *sky.Image // of Model: from the operator, or the dirty image if Model is empty

	Components, MajorCycles int
	Stop                    Stop
}

// Deconvolve finds a model of a dirty image by Cotton-Schwab major cycles. The
// PSF peaks at 1 on its centre pixel and may have any size; twice the image's
// holds every sidelobe. If the residual grows, the result is the best model
// until then. Progress counts thousandths of the way down to the threshold.
func Deconvolve(ctx context.Context, dirty, psf *sky.Image, operator Operator, s Settings, progress sky.Progress) (*Result, error) {
	result, _, err := deconvolve(ctx, []Band{{dirty, psf, 1}}, nil, func(ctx context.Context, models []*sky.Image) ([]*sky.Image, float64, error) {
		residual, thermal, err := operator(ctx, models[0])
		return []*sky.Image{residual}, thermal, err
	}, s, progress)
	if err != nil {
		return nil, err
	}
	return &result.Result, nil
}

func (s Settings) check(dirty, psf *sky.Image) error {
	rms, _ := Measure(dirty)
	switch {
	case !(s.Gain > 0 && s.Gain <= 1 && s.MajorGain > 0 && s.MajorGain <= 1):
		return errors.New("clean: Gain and MajorGain must be above 0 and at most 1")
	case s.Mask != nil && len(s.Mask) != dirty.Len():
		return fmt.Errorf("clean: the mask has %d pixels, but the image has %d", len(s.Mask), dirty.Len())
	case math.IsNaN(rms) || math.IsInf(rms, 0):
		return errors.New("clean: the dirty image is empty, or has pixels that are not finite")
	case psf.Len() == 0 || !(abs(psf.At(psf.Width/2, psf.Height/2)-1) < 0.05):
		return errors.New("clean: the PSF must be 1 on its centre pixel")
	}
	for _, fwhm := range s.Scales {
		if !(fwhm >= 0) {
			return fmt.Errorf("clean: the scale %g is not a width", fwhm)
		}
	}
	return nil
}
