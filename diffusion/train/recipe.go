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
// weights it starts from. It is stored with the prior. Each field is a key
// under "train" in config.yaml, which explains it, and a flag of visage train.
// imaging.Config.Recipe gives the defaults.
type Recipe struct {
	Widths      []int   `json:"widths" mapstructure:"widths" help:"channels of each level of the network"`
	Blocks      []int   `json:"blocks" mapstructure:"blocks" help:"residual blocks of each level"`
	Conditional bool    `json:"conditional,omitempty" mapstructure:"conditional" help:"train a network for ucos, over many coverages, and not a denoiser for ddrm"`
	Steps       int     `json:"steps" mapstructure:"steps" help:"training steps"`
	Batch       int     `json:"batch" mapstructure:"batch" help:"scenes in a step"`
	Crop        int     `json:"crop" mapstructure:"crop" help:"a scene's side, in pixels"`
	Rate        float64 `json:"rate" mapstructure:"rate" help:"highest learning rate"`
	Generated   float64 `json:"generated" mapstructure:"generated" help:"share of scenes that are generated, not taken from the images"`
	Seed        uint64  `json:"seed" mapstructure:"seed" help:"the same seed gives the same prior"`
}

func (r Recipe) architecture() unet.Architecture {
	return unet.Architecture{Widths: r.Widths, Blocks: r.Blocks, Conditional: r.Conditional}
}

// Validate says why the recipe cannot be followed, if so.
func (r Recipe) Validate() error {
	if err := r.architecture().Validate(); err != nil {
		return err
	}
	multiple := r.architecture().Multiple()
	switch {
	case r.Steps < 0:
		return errors.New("steps is negative; give 0 or more")
	case r.Crop < multiple || r.Crop > maxCrop || r.Crop%multiple != 0:
		return fmt.Errorf("crop is %d; this network needs a multiple of %d, up to %d", r.Crop, multiple, maxCrop)
	case r.Batch < 1 || r.Batch > maxBatchPixels/(r.Crop*r.Crop):
		return fmt.Errorf("batch is %d; with this crop give 1 to %d", r.Batch, maxBatchPixels/(r.Crop*r.Crop))
	case r.Conditional && r.Batch%twins != 0:
		return fmt.Errorf("batch is %d; a conditional network needs an even number", r.Batch)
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
