package imaging

import (
	"context"

	"github.com/visage/visage/diffusion"
	"github.com/visage/visage/sky"
)

func init() {
	registerSampler("ucos", diffusion.LoadConditional, func(ctx context.Context, s diffusion.Sampler, data diffusion.Data, n int) (p posterior, err error) {
		p.mean, err = diffusion.UCoS(s).Sample(ctx, data, n, func(sample *sky.Image) { p.samples = append(p.samples, sample) })
		return p, err
	})
}
