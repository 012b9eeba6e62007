package train

import (
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/visage/visage/diffusion/unet"
	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/internal/fft"
	"github.com/visage/visage/sky"
)

// Observation is one coverage and noise level. A network that is trained for
// it learns H too, and is of no use for another.
type Observation struct {
	PSF *sky.Image // natural, with a peak of 1 and twice the image's sides
	// PeakOverNoise is that of the natural dirty image. Scenes have a fifth to three times as much.
	PeakOverNoise float64
	// Noise returns a natural dirty image of noise alone, with a deviation of 1.
	Noise func(seed uint64) (*sky.Image, error)
}

func (o *Observation) observer(random *rand.Rand, side int) observer {
	n := fft.GoodSize(2 * side)
	return observer{
		kernel: o.PSF,
		normal: device.Spectrum{Width: n, Height: n, Gain: fft.KernelGain(o.PSF.Pix, o.PSF.Width, o.PSF.Height, n, n)},
		noise: func() ([]float32, error) {
			image, err := o.Noise(random.Uint64())
			if err != nil {
				return nil, err
			}
			return image.Reframe(side, side).Pix, nil
		},
	}
}

// tieTo notes the observation, which may be nil, or on resuming checks it.
func (s *State) tieTo(o *Observation) error {
	switch {
	case s.Step > 0 && (o == nil) != (s.tie == nil):
		return errors.New("the checkpoint and this run differ in whether they train for one observation; repeat that run's --for or --preset, or start a new run")
	case o == nil:
		return nil
	case !s.Recipe.Conditional:
		return errors.New("only a conditional network can be trained for an observation")
	case 2*s.Recipe.Crop > min(o.PSF.Width, o.PSF.Height):
		return fmt.Errorf("crop is %d, above the image's side of %d; use a smaller crop or a larger size", s.Recipe.Crop, min(o.PSF.Width, o.PSF.Height)/2)
	case s.Step > 0:
		return s.tie.Check(o.PSF)
	}
	s.tie = unet.NewTie(o.PSF)
	return nil
}
