package imaging

import (
	"math"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/sky"
)

// correction widens a method's samples until their intervals hold the truth as
// often as they claim. docs/errors.md says how each was fitted.
type correction struct {
	// Each sample's departure from the mean grows by the factor pixels, and the
	// flux of that departure by flux.
	pixels, flux float64
}

func (c correction) times(factor float64) correction {
	return correction{c.pixels * factor, c.flux * factor}
}

// apply returns the widened posterior. A pixel takes a share of its sample's
// extra flux in proportion to its own departure.
func (c correction) apply(p posterior) posterior {
	mean, widened := p.model(), posterior{mean: p.mean, samples: make([]*sky.Image, len(p.samples))}
	parallel.For(len(p.samples), func(_, n int) {
		off := p.samples[n].Plus(-1, mean)
		var size float64
		for _, v := range off.Pix {
			size += math.Abs(float64(v))
		}
		extra := (c.flux - c.pixels) * float64(clean.Flux(off)) / max(size, math.SmallestNonzeroFloat32)
		for i, v := range off.Pix {
			off.Pix[i] = mean.Pix[i] + float32(c.pixels*float64(v)+extra*math.Abs(float64(v)))
		}
		widened.samples[n] = off
	})
	return widened
}
