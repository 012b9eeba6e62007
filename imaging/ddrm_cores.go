package imaging

import (
	"math"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/diffusion"
	"github.com/visage/visage/sky"
)

// brightCores marks the pixels around a model's bright, unresolved peaks.
func brightCores(model *sky.Image, beam sky.Beam, noise float64) []bool {
	T := diffusion.T
	seen := clean.NewRestorer(model.Grid, beam).Convolve(model)
	blurred := clean.NewRestorer(model.Grid, sky.Beam{Major: 2 * beam.Major, Minor: 2 * beam.Minor, PA: beam.PA}).Convolve(model)
	cores := make([]bool, model.Len())
	for i, v := range seen.Pix {
		x, y := i%model.Width, i/model.Width
		if float64(v) < T.Bright*noise || float64(blurred.Pix[i]) > T.Sharp*float64(v) || !seen.IsPeak(x, y) {
			continue
		}
		r := int(T.Radius)
		for b := max(0, y-r); b <= min(model.Height-1, y+r); b++ {
			for a := max(0, x-r); a <= min(model.Width-1, x+r); a++ {
				if math.Hypot(float64(a-x), float64(b-y)) <= T.Radius {
					cores[b*model.Width+a] = true
				}
			}
		}
	}
	return cores
}
