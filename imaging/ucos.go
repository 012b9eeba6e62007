package imaging

import (
	"context"

	"github.com/visage/visage/diffusion"
	"github.com/visage/visage/sky"
)

func init() {
	registerSampler(sampler{
		name: "ucos", load: diffusion.LoadConditional, credulous: true, correction: correction{faint: 1.08, bright: 0.93, flux: 0.72},
		draw: func(ctx context.Context, s diffusion.Sampler, data diffusion.Data, n int, yield func(*sky.Image)) (*sky.Image, error) {
			return diffusion.UCoS(s).Sample(ctx, data, n, yield)
		},
	})
}
