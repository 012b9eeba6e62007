package gridding

import (
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"github.com/visage/visage/internal/testenv"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// directImage returns some pixels of the normalised dirty image of value(band, sample).
func directImage(grid sky.Grid, bands []uvdata.Band, weights [][]float32, ignoreW bool, value func(b, i int) complex128) map[int]float64 {
	bands = slices.Clone(bands)
	total := 0.0
	for b := range bands {
		bands[b].Weight, bands[b].Vis = weights[b], make([]complex64, len(weights[b]))
		for i, weight := range weights[b] {
			bands[b].Vis[i] = complex64(value(b, i))
			total += float64(weight)
		}
	}
	pixels := map[int]float64{}
	for k := range 30 {
		i := (grid.Height/2*grid.Width + grid.Width/2 + k*7919) % grid.Len()
		pixels[i] = directPixel(grid, i%grid.Width, i/grid.Width, bands, ignoreW) / total
	}
	return pixels
}

func TestOperatorMatchesDirectSums(t *testing.T) {
	s := scenes[3]
	bands, model := s.observe(7, 300), sky.NewImage(s.grid)
	model.Pix[300], model.Pix[9000] = 0.7, -0.2
	residual := func(b, i int) complex128 {
		return complex128(bands[b].Vis[i]) - directVisibility(model, bands[b], i, false)
	}
	one := func(_, _ int) complex128 { return 1 }
	natural := testenv.Must(NewOperator(bands, s.grid, Weighting{}, Options{}))
	tapered := Weighting{Scheme: Briggs, Taper: sky.Beam{Major: 2 * sky.Arcmin, Minor: sky.Arcmin}, BandScale: []float64{1, 4}}

	for _, weighting := range []Weighting{tapered, {}} {
		operator, weights := testenv.Must(natural.Reweighted(weighting)), testenv.Must(weighting.Weights(bands, s.grid))
		compare := func(name string, got *sky.Image, ignoreW bool, value func(b, i int) complex128) {
			for i, want := range directImage(got.Grid, bands, weights, ignoreW, value) {
				if !(math.Abs(float64(got.Pix[i])-want) < DefaultAccuracy*max(0.2, want)) {
					t.Errorf("%v %s: pixel %d is %v, want %v", weighting.Scheme, name, i, got.Pix[i], want)
				}
			}
		}
		compare("dirty", testenv.Must(operator.Dirty(t.Context())), false, func(b, i int) complex128 { return complex128(bands[b].Vis[i]) })
		compare("PSF", testenv.Must(operator.PSF(t.Context())), false, one)
		doubled := testenv.Must(operator.DoubledPSF(t.Context()))
		if doubled.Width != 2*s.grid.Width || doubled.Height != 2*s.grid.Height {
			t.Errorf("the doubled PSF is %d×%d", doubled.Width, doubled.Height)
		}
		compare("doubled PSF", doubled, true, one)
		image, fit, err := operator.Residual(t.Context(), model)
		if err != nil {
			t.Fatal(err)
		}
		compare("residual", image, false, residual)

		var all ChiSquare
		for b, band := range bands {
			var want ChiSquare
			for i, weight := range band.Weight {
				if weight > 0 {
					want.add(ChiSquare{float64(weight) * square(cmplx.Abs(residual(b, i))), 1})
				}
			}
			if got := fit.Bands[b]; got.Samples != want.Samples || !(math.Abs(got.Sum/want.Sum-1) < 1e-4) {
				t.Errorf("band %d has χ² %v, want %v", b, got, want)
			}
			all.add(want)
		}
		if got, want := testenv.Must(operator.Fit(t.Context(), model)).Reduced(), all.Sum/float64(2*all.Samples); !(math.Abs(got/want-1) < 1e-4) {
			t.Errorf("the reduced χ² is %v, want %v", got, want)
		}
	}
}

func rms(pixels []float32) float64 {
	sum := 0.0
	for _, x := range pixels {
		sum += square(float64(x))
	}
	return math.Sqrt(sum / float64(len(pixels)))
}

func TestNoiseLevels(t *testing.T) {
	s := scenes[1]
	bands := s.observe(8, 5000)
	for _, band := range bands {
		for i := range band.Vis {
			if band.Weight[i] > 0 {
				band.Vis[i] /= complex(float32(math.Sqrt(float64(band.Weight[i]))), 0)
			}
		}
	}
	operator := testenv.Must(NewOperator(bands, s.grid, Weighting{Scheme: Uniform}, Options{}))
	if got := rms(testenv.Must(operator.Dirty(t.Context())).Pix); math.Abs(got/operator.Noise()-1) > 0.04 {
		t.Errorf("pure noise has an rms of %v, but %v was predicted", got, operator.Noise())
	}
	draw := testenv.Must(operator.NoiseImage(t.Context(), 1))
	if got := rms(draw.Pix) * math.Sqrt(operator.WeightSum()); math.Abs(got-1) > 0.04 {
		t.Errorf("a draw has %v times the deviation that H gives", got)
	}
	if !slices.Equal(draw.Pix, testenv.Must(operator.NoiseImage(t.Context(), 1)).Pix) || slices.Equal(draw.Pix, testenv.Must(operator.NoiseImage(t.Context(), 2)).Pix) {
		t.Error("draws do not follow their seed")
	}
}
