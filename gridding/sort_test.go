package gridding

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/visage/visage/internal/testenv"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// withChannels gives each band many channels, which fall and then jump about.
func withChannels(bands []uvdata.Band, channels int) []uvdata.Band {
	random := rand.New(rand.NewPCG(11, 0))
	for b := range bands {
		band, top := &bands[b], bands[b].Freq[0]
		band.Freq, band.Vis, band.Weight = nil, nil, nil
		for c := range channels {
			band.Freq = append(band.Freq, top*(1-0.1*float64(c)/float64(channels)))
			if c > channels*9/10 {
				band.Freq[c] *= random.Float64()
			}
		}
		for i := range channels * len(band.Rows) {
			band.Vis, band.Weight = append(band.Vis, complex(random.Float32()-0.5, random.Float32()-0.5)), append(band.Weight, float32(min(i%97, 2)))
		}
	}
	return bands
}

func TestLongRowsInSeveralBatchesAreAccurate(t *testing.T) {
	defer func(samples int) { leastBatch = samples }(leastBatch)
	leastBatch = 1
	eachLayout(t, func(t *testing.T) {
		for _, s := range []scene{scenes[0], scenes[4]} {
			bands := withChannels(s.observe(12, 8), 601)
			bands = slices.Concat(bands, bands[:1]) // which adds to the same patches again
			plan := testenv.Must(NewPlan(bands, s.grid, Options{}))
			if !slices.ContainsFunc(plan.groups, func(g group) bool { return len(g.jobs) > 1 }) {
				t.Fatalf("%s has one batch", s.name)
			}
			if got := max(predictionError(plan, bands, 2, 1, false), imageError(plan, bands, false)); !(got <= DefaultAccuracy) {
				t.Errorf("%s (%v): the error is %.2g", s.name, plan, got)
			}
		}
	})
}

// A run must stay in its tile, even where rounding decides which that is.
func TestSamplesOnTheEdgesOfTiles(t *testing.T) {
	eachLayout(t, func(t *testing.T) {
		grid := sky.Grid{Width: 64, Height: 64, Cell: sky.Arcsec}
		bands := []uvdata.Band{{Freq: []float64{1.1e9}, Rows: make([]uvdata.Row, 400)}}
		bands[0].Vis, bands[0].Weight = slices.Repeat([]complex64{1i}, 400), slices.Repeat([]float32{1}, 400)
		for range 2 { // the first plan shows where the edges are
			f := testenv.Must(NewPlan(bands, grid, Options{})).frame
			for r := range bands[0].Rows {
				edge := (float64(r%3)*(1<<32) - 0.5 + float64(r/3-66)*1e-7) / f.scale[1]
				metres := (edge - f.shift[1]) / (f.perMetreHz[1] * bands[0].Freq[0])
				bands[0].Rows[r] = uvdata.Row{U: -metres, V: metres}
			}
		}
		plan := testenv.Must(NewPlan(bands, grid, Options{}))
		if got := predictionError(plan, bands, 5, 9, false); !(got <= DefaultAccuracy) {
			t.Errorf("the error is %.2g", got)
		}
	})
}
