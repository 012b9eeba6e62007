package uvdata

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/visage/visage/internal/testenv"
)

func TestVectorAverageOfHandsIsThePlainOne(t *testing.T) {
	odd := []float32{0, -1, float32(math.NaN()), float32(math.Inf(1)), float32(math.Inf(-1)), 3e38, 1e-44}
	testenv.EachLevel(t, func(t *testing.T) {
		random := rand.New(rand.NewPCG(1, 2))
		number := func() float32 {
			if random.IntN(40) == 0 {
				return odd[random.IntN(len(odd))]
			}
			return float32(random.ExpFloat64())
		}
		for trial := range 2000 {
			var vis [2][]complex64
			var weight [2][]float32
			for range trial % 30 {
				sign := []float32{1, 1, 1, 0, -1}[random.IntN(5)]
				for hand := range vis {
					vis[hand], weight[hand] = append(vis[hand], complex(number(), -number())), append(weight[hand], sign*number())
				}
			}
			var got, want Counts
			wantVis, wantWeight := slices.Clone(vis[0]), slices.Clone(weight[0])
			want.averageAnyHands(wantVis, wantWeight, vis[1], weight[1])
			got.averageHands(vis[0], weight[0], vis[1], weight[1])
			if got != want || !slices.Equal(vis[0], wantVis) || !slices.Equal(weight[0], wantWeight) {
				t.Fatal(got, want, vis[0], wantVis, weight[0], wantWeight)
			}
		}
	})
}
