package imaging

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/visage/visage/sky"
)

func TestErrorMapsHoldOneMoreSampleTwiceInThree(t *testing.T) {
	grid, random := sky.Grid{Width: 200, Height: 200}, rand.New(rand.NewPCG(1, 2))
	draw := func(mean, deviation float64) *sky.Image {
		image := sky.NewImage(grid)
		for i := range image.Pix {
			image.Pix[i] = float32(mean + deviation*random.NormFloat64())
		}
		return image
	}
	for _, mean := range []*sky.Image{nil, draw(100, 0)} {
		for _, samples := range []int{2, 8} {
			p := posterior{mean: mean}
			for range samples {
				p.samples = append(p.samples, draw(100, 3))
			}
			r, held := &Reconstruction{Model: p.model()}, 0.0
			p.describe(r, func(model *sky.Image) *sky.Image { return model.Plus(1, model) })
			for i, v := range draw(100, 3).Pix {
				if math.Abs(float64(v-r.Model.Pix[i])) < float64(r.ModelStd.Pix[i]) {
					held++
				}
			}
			within(t, "the share held", held/float64(grid.Len()), 0.6827, 0.01)
			within(t, "the error of twice the model", float64(r.ImageStd.Pix[7]), 2*float64(r.ModelStd.Pix[7]), 1e-4)
		}
	}
}
