package imaging

import (
	"context"

	"github.com/visage/visage/diffusion"
	"github.com/visage/visage/sky"
)

func init() {
	registerSampler(sampler{
		name: "ucos", load: diffusion.LoadConditional, credulous: true, correction: correction{faint: 1.25, bright: 1.07, flux: 1.25},
		draw: func(ctx context.Context, s diffusion.Sampler, data diffusion.Data, n int, yield func(*sky.Image)) (*sky.Image, error) {
			return diffusion.UCoS(s).Sample(ctx, data, n, yield)
		},
	})
}
