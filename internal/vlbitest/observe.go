package vlbitest

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/visage/visage/gridding"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// SiteSize bounds the baselines within a site, in metres.
const SiteSize = 1e4

// Observe returns a sky's visibilities at the samples of some data, with the
// noise that their weights say. Baselines within a site see an extended flux too.
func Observe(ctx context.Context, like *uvdata.Set, truth *sky.Image, extended float64, seed uint64) (*uvdata.Set, error) {
	plan, err := gridding.NewPlan(like.Bands, truth.Grid, gridding.Options{})
	if err != nil {
		return nil, err
	}
	values, err := plan.Predict(ctx, truth)
	if err != nil {
		return nil, err
	}
	out, random := *like, rand.New(rand.NewPCG(seed, 1))
	out.Bands = slices.Clone(like.Bands)
	for b, band := range like.Bands {
		out.Bands[b].Vis = values[b]
		for i, weight := range band.Weight {
			if weight == 0 {
				continue
			}
			sigma, row := 1/math.Sqrt(float64(weight)), band.Rows[i/len(band.Freq)]
			values[b][i] += complex64(complex(sigma*random.NormFloat64(), sigma*random.NormFloat64()))
			if math.Hypot(row.U, row.V) < SiteSize {
				values[b][i] += complex(float32(extended), 0)
			}
		}
	}
	return &out, nil
}
