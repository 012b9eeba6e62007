// Package train teaches a network to denoise skies, which makes it a prior.
package train

import (
	"errors"
	"fmt"

	"github.com/visage/visage/diffusion/unet"
)

// Limits on a recipe, above what a GPU holds.
const (
	maxCrop        = 1024
	maxBatchPixels = 1 << 26
)

// Recipe is all that decides a training run, apart from its images and the
// weights it starts from. It is stored with the prior.
type Recipe struct {
	unet.Architecture
	Steps     int     `json:"steps"`
	Batch     int     `json:"batch"`     // scenes in a step
	Crop      int     `json:"crop"`      // a scene's side, in pixels
	Rate      float64 `json:"rate"`      // Adam's highest learning rate
	Generated float64 `json:"generated"` // share of scenes that are generated, not taken from the images
	Seed      uint64  `json:"seed"`
}

// Validate says why the recipe cannot be followed, if so.
func (r Recipe) Validate() error {
	if err := r.Architecture.Validate(); err != nil {
		return err
	}
	switch {
	case r.Steps < 0:
		return errors.New("steps is negative; give 0 or more")
	case r.Crop < r.Multiple() || r.Crop > maxCrop || r.Crop%r.Multiple() != 0:
		return fmt.Errorf("crop is %d; this network needs a multiple of %d, up to %d", r.Crop, r.Multiple(), maxCrop)
	case r.Batch < 1 || r.Batch > maxBatchPixels/(r.Crop*r.Crop):
		return fmt.Errorf("batch is %d; with this crop give 1 to %d", r.Batch, maxBatchPixels/(r.Crop*r.Crop))
	case !(r.Rate > 0 && r.Rate <= 0.1):
		return fmt.Errorf("rate is %g; give a number above 0 and at most 0.1", r.Rate)
	case !(r.Generated >= 0 && r.Generated <= 1):
		return fmt.Errorf("generated is %g; give a share from 0 to 1", r.Generated)
	}
	return nil
}

// rate is the learning rate of the given step, counted from 0: a short ramp
// up, and then a straight line down to zero.
func (r Recipe) rate(step int) float64 {
	warmUp := min(500, 1+float64(r.Steps)/20)
	return r.Rate * min(float64(step+1)/warmUp, 1-float64(step)/float64(r.Steps))
}
