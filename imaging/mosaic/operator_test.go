package mosaic

import (
	"errors"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/gridding"
	"github.com/visage/visage/internal/mosaictest"
	"github.com/visage/visage/internal/testenv"
	"github.com/visage/visage/primarybeam"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

type offset = mosaictest.Offset

func source(east, north, jy float64) mosaictest.Source {
	return mosaictest.Source{Offset: offset{East: east, North: north}, Jy: jy}
}

func read(t *testing.T, o mosaictest.Observation, dish primarybeam.Dish) *uvdata.Set {
	t.Helper()
	return testenv.Must(uvdata.Read(t.Context(), o.Observe(), uvdata.Selection{Mosaic: true, PrimaryBeam: dish, Shift: o.Centre.String()}, nil))
}

// wide is a row of pointings near the pole, where both the turn of north and the w-term are large.
func wide(span, apart float64, sources ...mosaictest.Source) (mosaictest.Observation, primarybeam.Dish) {
	o, width := mosaictest.ALMA(sources...), sky.Angle(apart*1.5)*sky.Arcsec
	o.Centre.Dec, o.Freq, o.Span, o.Diameters, o.Times = -80*sky.Degree, []float64{1e9}, span, o.Diameters[:12], 3
	o.Pointings = []offset{{East: -2 * apart, North: apart}, {East: -apart, North: apart / 2}, {}, {East: apart}, {East: 2 * apart, North: -apart}}
	o.Voltage = func(_, _, angle float64) float64 { return math.Exp2(-2 * math.Pow(angle/float64(width), 2)) }
	return o, primarybeam.Gaussian(width, 1e9)
}

func TestDirtyImageAndResidualMatchTheDirectSum(t *testing.T) {
	for name, c := range map[string]struct {
		span, cell float64
		whole      bool
	}{"facets": {300, 120, false}, "too deep for facets": {100, 1400, true}} {
		t.Run(name, func(t *testing.T) {
			grid := sky.Grid{Width: 151, Height: 96, Cell: sky.Angle(c.cell) * sky.Arcsec}
			o, dish := wide(c.span, 12*c.cell, source(25*c.cell, -10*c.cell, 1), source(-30*c.cell, 14*c.cell, 2))
			samples := o.Observe().All
			operator := testenv.Must(NewOperator(t.Context(), read(t, o, dish), grid, gridding.Weighting{}, gridding.Options{}))
			if whole := operator.facets[0].grid == grid; whole != c.whole {
				t.Fatalf("the first facet is %v", operator.facets[0].grid)
			}
			dirty, response, random := testenv.Must(operator.Dirty(t.Context())), operator.Response(), rand.New(rand.NewPCG(1, 2))
			var ratios []float64
			for len(ratios) < 60 {
				x, y := random.IntN(grid.Width), random.IntN(grid.Height)
				if len(ratios) < 2 {
					x, y = 75-int(o.Sources[len(ratios)].East/c.cell), 48+int(o.Sources[len(ratios)].North/c.cell)
				} else if response.At(x, y) < 0.3 {
					continue
				}
				pixel := o.Vector(offset{East: float64(75-x) * c.cell, North: float64(y-48) * c.cell})
				var sum, squares float64
				for _, sample := range samples {
					away := r3.Sub(pixel, o.Vector(o.Pointings[sample.Pointing]))
					gain := math.Pow(o.Voltage(0, 0, r3.Norm(away)), 2)
					sum, squares = sum+gain*real(sample.Vis*cmplx.Rect(1, -2*math.Pi*r3.Dot(sample.Baseline, away))), squares+gain*gain
				}
				if got, want := float64(dirty.At(x, y)/response.At(x, y)), sum/squares; !(math.Abs(got-want) < 2e-3) {
					t.Errorf("pixel %d, %d is %g once corrected, want %g", x, y, got, want)
				}
				ratios = append(ratios, math.Sqrt(squares/operator.WeightSum())/float64(response.At(x, y)))
			}
			if slices.Min(ratios) < 0.999 || slices.Max(ratios) > 1.001 {
				t.Errorf("the response is off by factors from %g to %g", slices.Min(ratios), slices.Max(ratios))
			}

			model := sky.NewImage(grid)
			for _, s := range o.Sources {
				x, y := 75-int(s.East/c.cell), 48+int(s.North/c.cell)
				model.Row(y)[x] = float32(s.Jy) * response.At(x, y)
			}
			residual, fit, err := operator.Residual(t.Context(), model)
			if _, peak := clean.Measure(residual); err != nil || !(peak < 5e-3) || fit.Reduced() > 1e-5 || fit.Samples != len(samples) {
				t.Errorf("the true sky leaves %g Jy/beam and %+v: %v", peak, fit.ChiSquare, err)
			}
		})
	}
}

// mixed has both of ALMA's dishes, two sidebands, and pointings of unequal depth.
func mixed(t *testing.T, noise float64, sources ...mosaictest.Source) *uvdata.Set {
	t.Helper()
	o := mosaictest.ALMA(sources...)
	o.Freq, o.Noise, o.Times = []float64{217e9, 233e9}, noise, 3
	copy(o.Diameters, []float64{7, 7, 7, 7, 7, 7, 7})
	data := read(t, o, "")
	for i := range data.Bands[1].Vis {
		if i%3 > 0 {
			data.Bands[1].Vis[i], data.Bands[1].Weight[i] = 0, 0
		}
	}
	return data
}

var almaGrid = sky.Grid{Width: 120, Height: 120, Cell: 0.7 * sky.Arcsec}

func TestNoiseIsFlatAndAsPredicted(t *testing.T) {
	data := mixed(t, 1)
	briggs := testenv.Must(NewOperator(t.Context(), data, almaGrid, gridding.Weighting{Scheme: gridding.Briggs}, gridding.Options{Accuracy: 1e-2}))
	natural := testenv.Must(briggs.Reweighted(gridding.Weighting{}))
	for name, c := range map[string]struct {
		image *sky.Image
		noise float64
	}{
		"Briggs": {testenv.Must(briggs.Dirty(t.Context())), briggs.Noise()}, "natural": {testenv.Must(natural.Dirty(t.Context())), natural.Noise()},
		"drawn": {testenv.Must(natural.NoiseImage(t.Context(), 3)), 1 / math.Sqrt(natural.WeightSum())},
	} {
		for _, zone := range [][2]float32{{0.05, 0.3}, {0.6, 1}} {
			var squares, n float64
			for i, response := range briggs.Response().Pix {
				if response >= zone[0] && response <= zone[1] {
					squares, n = squares+math.Pow(float64(c.image.Pix[i]), 2), n+1
				}
			}
			if ratio := math.Sqrt(squares/n) / c.noise; !(math.Abs(ratio-1) < 0.15) {
				t.Errorf("%s: where the response is %v, the noise is %.2f times that predicted", name, zone, ratio)
			}
		}
	}
}

func TestPSFIsNearerToAPointsResponseThanOnePointingsIs(t *testing.T) {
	data := read(t, mosaictest.ALMA(source(0, 0, 1)), "")
	operator := testenv.Must(NewOperator(t.Context(), data, almaGrid, gridding.Weighting{}, gridding.Options{}))
	dirty, psf := testenv.Must(operator.Dirty(t.Context())), testenv.Must(operator.PSF(t.Context()))
	miss := func(psf *sky.Image) (squares float64) {
		for i, response := range operator.Response().Pix {
			if response > 0.2 {
				squares += math.Pow(float64(dirty.Pix[i]-psf.Pix[i]), 2)
			}
		}
		return math.Sqrt(squares)
	}
	plain := testenv.Must(testenv.Must(gridding.NewOperator(data.Bands, almaGrid, gridding.Weighting{}, gridding.Options{})).PSF(t.Context()))
	if math.Abs(psf.Peak()-1) > 1e-3 || !(miss(psf) < 0.8*miss(plain)) {
		t.Errorf("the PSF peaks at %g, and misses by %g, against %g", psf.Peak(), miss(psf), miss(plain))
	}
}

func TestImagesDependOnNeitherMemoryNorCores(t *testing.T) {
	data := mixed(t, 0.1, source(7, 14, 1))
	scales := []float64{1, 2, 3, 4, 5, 6, 7}
	images := func() (residual, psf *sky.Image) {
		operator := testenv.Must(NewOperator(t.Context(), data, almaGrid, gridding.Weighting{Scheme: gridding.Uniform}, gridding.Options{Accuracy: 1e-2}))
		image, fit, err := testenv.Must(operator.Reweighted(gridding.Weighting{BandScale: scales})).Residual(t.Context(), operator.Response())
		if err != nil || len(fit.Bands) != 7 || fit.Bands[1].Samples*3 != fit.Bands[0].Samples {
			t.Fatal(fit, err)
		}
		return image, testenv.Must(operator.PSF(t.Context()))
	}
	want, wantPSF := images()
	defer func(bytes, cores int) { keptBytes = bytes; runtime.GOMAXPROCS(cores) }(keptBytes, runtime.GOMAXPROCS(5))
	keptBytes = 1 << 18
	got, psf := images()
	if !slices.Equal(got.Pix, want.Pix) || !slices.EqualFunc(psf.Pix, wantPSF.Pix, func(a, b float32) bool { return math.Abs(float64(a-b)) < 0.01 }) {
		t.Error("the residuals or the PSFs differ")
	}
}

func TestRefusesAnImageOutsideTheBeamsAndUnknownDishes(t *testing.T) {
	data := testenv.Must(uvdata.Read(t.Context(), mosaictest.ALMA().Observe(), uvdata.Selection{Mosaic: true, Shift: "3arcmin,0"}, nil))
	if _, err := NewOperator(t.Context(), data, almaGrid, gridding.Weighting{}, gridding.Options{}); !errors.Is(err, errUnseen) {
		t.Error(err)
	}
	data.Telescope = "NOEMA"
	if _, err := NewOperator(t.Context(), data, almaGrid, gridding.Weighting{}, gridding.Options{}); !errors.Is(err, uvdata.ErrUnknownDish) {
		t.Error(err)
	}
}

func TestAWideBeamIsDrawnAsItsPattern(t *testing.T) {
	pattern, grid := primarybeam.NewPattern(primarybeam.ALMA12m, primarybeam.ALMA12m, 230e9), sky.Grid{Width: 1501, Height: 3, Cell: sky.Arcsec / 25}
	pointing := r3.Vec{X: float64(5 * sky.Arcsec), Y: float64(-2 * sky.Arcsec)}
	for i, got := range draw(pattern, grid, r3.Vec{}, pointing).Pix {
		l, m := grid.Cosines(i%grid.Width, i/grid.Width)
		if want := pattern.At(sky.Angle(math.Hypot(l-pointing.X, m-pointing.Y))); !(math.Abs(float64(got)-want) < 2e-4) {
			t.Fatalf("pixel %d is %g, want %g", i, got, want)
		}
	}
}
