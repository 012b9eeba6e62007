package imaging

import (
	"context"

	"github.com/visage/visage/diffusion"
	"github.com/visage/visage/sky"
)

func init() {
	registerSampler(sampler{
		name: "ddrm", load: diffusion.LoadPrior, correction: correction{faint: 1.52, bright: 1.93, flux: 0.86},
		draw: func(ctx context.Context, s diffusion.Sampler, data diffusion.Data, n int, yield func(*sky.Image)) (*sky.Image, error) {
			return nil, s.Sample(ctx, data, n, yield)
		},
	})
}
