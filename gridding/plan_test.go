package gridding

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/visage/visage/internal/fft"
	"github.com/visage/visage/internal/simd"
	"github.com/visage/visage/internal/testenv"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// fringe defines the convention: it is the visibility of 1 Jy in pixel (x, y).
func fringe(grid sky.Grid, x, y int, band uvdata.Band, sample int, ignoreW bool) complex128 {
	l, m := float64(grid.Width/2-x)*float64(grid.Cell), float64(y-grid.Height/2)*float64(grid.Cell)
	row, freq := band.Rows[sample/len(band.Freq)], band.Freq[sample%len(band.Freq)]
	metres := row.U*l + row.V*m
	if !ignoreW {
		if l*l+m*m > 1 {
			return 0
		}
		metres += row.W * (math.Sqrt(1-l*l-m*m) - 1)
	}
	return cmplx.Rect(1, 2*math.Pi*metres*freq/uvdata.SpeedOfLight)
}

func directVisibility(model *sky.Image, band uvdata.Band, sample int, ignoreW bool) complex128 {
	var sum complex128
	for i, flux := range model.Pix {
		if flux != 0 {
			sum += complex(float64(flux), 0) * fringe(model.Grid, i%model.Width, i/model.Width, band, sample, ignoreW)
		}
	}
	return sum
}

// directPixel is Re Σ weight·V·conj(fringe).
func directPixel(grid sky.Grid, x, y int, bands []uvdata.Band, ignoreW bool) float64 {
	sum := 0.0
	for _, band := range bands {
		for i, weight := range band.Weight {
			if weight > 0 {
				sum += float64(weight) * real(complex128(band.Vis[i])*cmplx.Conj(fringe(grid, x, y, band, i, ignoreW)))
			}
		}
	}
	return sum
}

// scene is a random observation in two bands, with a tenth of it flagged.
type scene struct {
	name    string
	grid    sky.Grid
	nyquist float64 // the longest u or v, over the grid's limit
	wPhase  float64 // the largest, in radians
	ignoreW bool
}

func (s scene) observe(seed uint64, rows int) []uvdata.Band {
	random := rand.New(rand.NewPCG(seed, 0))
	const top = 1.5e9
	wavelength := uvdata.SpeedOfLight / top
	l, m := s.grid.Cosines(0, 0)
	maxUV, maxW := s.nyquist*wavelength/(2*float64(s.grid.Cell)), 0.0
	if depth := 1 - math.Sqrt(max(0, 1-l*l-m*m)); depth > 0 {
		maxW = s.wPhase * wavelength / (2 * math.Pi * depth)
	}
	within := func(limit float64) float64 { return limit * (2*random.Float64() - 1) }
	bands := []uvdata.Band{{Freq: []float64{top, 1.4e9, 1.31e9}}, {Freq: []float64{0.9e9}}}
	for b := range bands {
		band := &bands[b]
		for range rows {
			band.Rows = append(band.Rows, uvdata.Row{U: within(maxUV), V: within(maxUV), W: within(maxW)})
			for range band.Freq {
				vis, weight := complex(float32(random.NormFloat64()), float32(random.NormFloat64())), 0.5+random.Float32()
				if random.IntN(10) == 0 {
					vis, weight = 0, 0
				}
				band.Vis, band.Weight = append(band.Vis, vis), append(band.Weight, weight)
			}
		}
	}
	return bands
}

var scenes = []scene{
	{name: "narrow", grid: sky.Grid{Width: 64, Height: 64, Cell: sky.Arcsec}, nyquist: 0.6, wPhase: 1e-7},
	{name: "slight w", grid: sky.Grid{Width: 150, Height: 150, Cell: sky.Arcmin}, nyquist: 0.5, wPhase: 0.004},
	{name: "w of 1.3 rad", grid: sky.Grid{Width: 255, Height: 101, Cell: sky.Arcmin}, nyquist: 0.9, wPhase: 1.3},
	{name: "w of 6 rad", grid: sky.Grid{Width: 128, Height: 128, Cell: sky.Arcmin}, nyquist: 0.9, wPhase: 6},
	{name: "w of 150 rad", grid: sky.Grid{Width: 47, Height: 80, Cell: 20 * sky.Arcmin}, nyquist: 1, wPhase: 150},
	{name: "past Nyquist", grid: sky.Grid{Width: 96, Height: 75, Cell: sky.Arcmin}, nyquist: 37, wPhase: 2},
	{name: "past the horizon", grid: sky.Grid{Width: 60, Height: 60, Cell: 2 * sky.Degree}, nyquist: 1, wPhase: 40},
	{name: "w ignored", grid: sky.Grid{Width: 60, Height: 33, Cell: 3 * sky.Degree}, nyquist: 1, wPhase: 40, ignoreW: true},
}

func eachLayout(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	testenv.EachLevel(t, test)
	defer func(level simd.Level, lanes int) { simd.Active, fft.PortableLanes = level, lanes }(simd.Active, fft.PortableLanes)
	simd.Active, fft.PortableLanes = simd.Portable, 16
	t.Run("portable16", test)
}

func valuesOf(bands []uvdata.Band) (vis [][]complex64, weights [][]float32) {
	for _, band := range bands {
		vis, weights = append(vis, band.Vis), append(weights, band.Weight)
	}
	return vis, weights
}

func square(x float64) float64 { return x * x }

// predictionError is the rms error for 1 Jy in one pixel.
func predictionError(plan *Plan, bands []uvdata.Band, x, y int, ignoreW bool) float64 {
	model := sky.NewImage(plan.Grid())
	model.Row(y)[x] = 1
	sum := 0.0
	for b, vis := range testenv.Must(plan.Predict(context.Background(), model)) {
		for i, got := range vis {
			var want complex128
			if bands[b].Weight[i] > 0 {
				want = fringe(model.Grid, x, y, bands[b], i, ignoreW)
			}
			sum += square(cmplx.Abs(complex128(got) - want))
		}
	}
	return math.Sqrt(sum / float64(max(1, plan.Len())))
}

// imageError is the rms error over the corners and some other pixels, relative
// to the rms of such an image.
func imageError(plan *Plan, bands []uvdata.Band, ignoreW bool) float64 {
	vis, weights := valuesOf(bands)
	image, power := testenv.Must(plan.Adjoint(context.Background(), vis, weights)), 0.0
	for b := range vis {
		for i, value := range vis[b] {
			if weights[b][i] > 0 {
				power += square(float64(weights[b][i])*cmplx.Abs(complex128(value))) / 2
			}
		}
	}
	pixels := []int{0, image.Width - 1, image.Len() - image.Width, image.Len() - 1}
	for i := range 40 {
		pixels = append(pixels, i*7919%image.Len())
	}
	sum := 0.0
	for _, i := range pixels {
		sum += square(float64(image.Pix[i]) - directPixel(image.Grid, i%image.Width, i/image.Width, bands, ignoreW))
	}
	return math.Sqrt(sum / float64(len(pixels)) / power)
}

func TestBothWaysMeetEachAccuracy(t *testing.T) {
	eachLayout(t, func(t *testing.T) {
		for _, s := range scenes {
			bands := s.observe(1, 100)
			for _, accuracy := range []float64{1e-2, 1e-3, 1e-4, 1e-5} {
				plan := testenv.Must(NewPlan(bands, s.grid, Options{Accuracy: accuracy, IgnoreW: s.ignoreW}))
				errs := []float64{
					predictionError(plan, bands, 0, 0, s.ignoreW),
					predictionError(plan, bands, s.grid.Width/2, s.grid.Height/2, s.ignoreW),
					predictionError(plan, bands, s.grid.Width-4, s.grid.Height*2/3, s.ignoreW),
					imageError(plan, bands, s.ignoreW),
				}
				if !(slices.Max(errs) <= accuracy) {
					t.Errorf("%s at %g (%v): errors are %.2g", s.name, accuracy, plan, errs)
				}
			}
		}
	})
}

func TestAnyGeometryIsAccurateAndAdjoint(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		power := func(name string, lo, hi float64) float64 {
			return math.Pow(10, rapid.Float64Range(lo, hi).Draw(t, name))
		}
		s := scene{
			grid: sky.Grid{
				Width: rapid.IntRange(1, 200).Draw(t, "width"), Height: rapid.IntRange(1, 200).Draw(t, "height"),
				Cell: sky.Angle(power("cell", -4, -1.5)),
			},
			nyquist: power("nyquist", -1, 1), wPhase: power("wPhase", -5, 2),
		}
		// The plan trades support against oversampling by the number of samples.
		accuracy, seed := min(max(power("accuracy", -5, -2), BestAccuracy), WorstAccuracy), rapid.Uint64().Draw(t, "seed")
		bands := s.observe(seed, int(power("rows", 2, 3.5)))
		plan := testenv.Must(NewPlan(bands, s.grid, Options{Accuracy: accuracy}))
		x, y := rapid.IntRange(0, s.grid.Width-1).Draw(t, "x"), rapid.IntRange(0, s.grid.Height-1).Draw(t, "y")
		if got := predictionError(plan, bands, x, y, false); !(got <= accuracy) {
			t.Fatalf("%v: the error is %.2g, want %.2g", plan, got, accuracy)
		}

		model := randomModel(s.grid, seed)
		vis, _ := valuesOf(bands)
		var inImage, inData, imageNorm, dataNorm float64
		for i, pixel := range testenv.Must(plan.Adjoint(context.Background(), vis, nil)).Pix {
			inImage += float64(pixel) * float64(model.Pix[i])
			imageNorm += square(float64(model.Pix[i]))
		}
		for b, predicted := range testenv.Must(plan.Predict(context.Background(), model)) {
			for i, value := range predicted {
				inData += real(complex128(value) * cmplx.Conj(complex128(vis[b][i])))
				dataNorm += square(cmplx.Abs(complex128(vis[b][i])))
			}
		}
		if got := math.Abs(inImage-inData) / math.Sqrt(imageNorm*dataNorm); !(got < max(2e-6, accuracy/10)) {
			t.Fatalf("%v: ⟨Ax, y⟩ and ⟨x, Aᴴy⟩ differ by %.2g of their rms", plan, got)
		}
	})
}

func randomModel(grid sky.Grid, seed uint64) *sky.Image {
	model, random := sky.NewImage(grid), rand.New(rand.NewPCG(seed, 1))
	for i := range model.Pix {
		model.Pix[i] = float32(random.NormFloat64())
	}
	return model
}

func TestSourceToTheNorthEastLandsLeftAndUp(t *testing.T) {
	s := scene{grid: sky.Grid{Width: 64, Height: 48, Cell: sky.Degree}, nyquist: 0.8, wPhase: 20}
	bands := s.observe(2, 200)
	east, north := float64(25*sky.Degree), float64(14*sky.Degree)
	for _, band := range bands {
		for i := range band.Vis {
			row, freq := band.Rows[i/len(band.Freq)], band.Freq[i%len(band.Freq)]
			metres := row.U*east + row.V*north + row.W*(math.Sqrt(1-east*east-north*north)-1)
			band.Vis[i] = complex64(cmplx.Rect(2.5, 2*math.Pi*metres*freq/uvdata.SpeedOfLight))
		}
	}
	dirty := testenv.Must(testenv.Must(NewOperator(bands, s.grid, Weighting{}, Options{})).Dirty(t.Context()))
	if got := dirty.At(32-25, 24+14); math.Abs(float64(got)-2.5) > 2.5e-4 || got != slices.Max(dirty.Pix) {
		t.Errorf("the source's pixel is %v and the peak %v, want 2.5 for both", got, slices.Max(dirty.Pix))
	}
}

func TestThreadsDoNotChangeTheResult(t *testing.T) {
	s := scenes[3]
	bands, model := s.observe(3, 20000), randomModel(s.grid, 3)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var first *sky.Image
	for _, threads := range []int{1, 2, 7} {
		runtime.GOMAXPROCS(threads)
		residual, _, err := testenv.Must(NewOperator(bands, s.grid, Weighting{Scheme: Briggs}, Options{})).Residual(t.Context(), model)
		if err != nil {
			t.Fatal(err)
		}
		if first == nil {
			first = residual
		}
		if !slices.Equal(first.Pix, residual.Pix) {
			t.Errorf("%d threads give another image than 1", threads)
		}
	}
}

func TestCrowdedCellKeepsItsSum(t *testing.T) {
	const rows = 300000
	band := uvdata.Band{
		Freq: []float64{1e9}, Rows: slices.Repeat([]uvdata.Row{{U: 31, V: -17}}, rows),
		Vis: make([]complex64, rows), Weight: slices.Repeat([]float32{0.1}, rows),
	}
	operator := testenv.Must(NewOperator([]uvdata.Band{band}, scenes[0].grid, Weighting{}, Options{Accuracy: 1e-5}))
	if got := testenv.Must(operator.PSF(t.Context())).At(32, 32); math.Abs(float64(got)-1) > 1e-5 {
		t.Errorf("the PSF peaks at %v", got)
	}
}

func TestFlaggedSamples(t *testing.T) {
	s := scenes[2]
	bands, model := s.observe(4, 50), sky.NewImage(s.grid)
	model.Pix[1000] = 1
	bands[1].Weight = nil
	for _, flagged := range []bool{false, true} {
		for b, vis := range testenv.Must(testenv.Must(NewPlan(bands, s.grid, Options{Flagged: flagged})).Predict(t.Context(), model)) {
			for i, got := range vis {
				want := directVisibility(model, bands[b], i, false)
				if !flagged && b == 0 && bands[b].Weight[i] == 0 {
					want = 0
				}
				if !(cmplx.Abs(complex128(got)-want) < 3e-4) {
					t.Fatalf("with Flagged %v, sample %d of band %d is %v, want %v", flagged, i, b, got, want)
				}
			}
		}
	}

	bands = s.observe(4, 50)
	bands[1].Rows[7].U, bands[1].Vis[7], bands[1].Weight[7] = math.NaN(), complex(float32(math.NaN()), 0), 0
	if got := imageError(testenv.Must(NewPlan(bands, s.grid, Options{})), bands, false); !(got <= DefaultAccuracy) {
		t.Errorf("a flagged NaN leaves an error of %g", got)
	}
}

func TestNoSamplesGiveZeros(t *testing.T) {
	bands := []uvdata.Band{{}, {Freq: []float64{1e9}, Rows: make([]uvdata.Row, 1), Weight: []float32{0}}}
	plan := testenv.Must(NewPlan(bands, scenes[0].grid, Options{}))
	vis := testenv.Must(plan.Predict(t.Context(), randomModel(plan.Grid(), 1)))
	if image := testenv.Must(plan.Adjoint(t.Context(), [][]complex64{nil, {1}}, nil)); vis[1][0] != 0 || rms(image.Pix) != 0 {
		t.Errorf("got a visibility of %v and an image of rms %v", vis[1][0], rms(image.Pix))
	}
}

func TestThousandsOfPlanesKeepTheirAccuracy(t *testing.T) {
	s := scene{grid: sky.Grid{Width: 24, Height: 24, Cell: sky.Degree}, nyquist: 1, wPhase: 40000}
	bands := s.observe(10, 40)
	for _, accuracy := range []float64{1e-4, 1e-5} {
		plan := testenv.Must(NewPlan(bands, s.grid, Options{Accuracy: accuracy}))
		if got := max(predictionError(plan, bands, 1, 0, false), imageError(plan, bands, false)); !(got <= accuracy) {
			t.Errorf("%v: the error is %.2g, want %.2g", plan, got, accuracy)
		}
	}
}

func TestBlanksBeyondTheHorizonAreIgnored(t *testing.T) {
	s := scenes[6]
	plan, model := testenv.Must(NewPlan(s.observe(5, 20), s.grid, Options{})), randomModel(s.grid, 5)
	want := testenv.Must(plan.Predict(t.Context(), model))
	model.Pix[0] = float32(math.NaN())
	if got := testenv.Must(plan.Predict(t.Context(), model)); !slices.Equal(got[0], want[0]) {
		t.Error("a blank corner changes the visibilities")
	}
}

func TestBadInputIsRefused(t *testing.T) {
	type input struct {
		bands     []uvdata.Band
		grid      sky.Grid
		weighting Weighting
		options   Options
	}
	for want, spoil := range map[string]func(in *input){
		"accuracy 1e-07":   func(in *input) { in.options.Accuracy = 1e-7 },
		"0×150":            func(in *input) { in.grid.Width = 0 },
		"must be positive": func(in *input) { in.grid.Cell = sky.Angle(math.NaN()) },
		"not finite":       func(in *input) { in.bands[0].Rows[3].W = math.Inf(1) },
		"frequency":        func(in *input) { in.bands[0].Freq[1] = math.NaN() },
		"too long":         func(in *input) { in.bands[0].Rows[3].U = 1e30 },
		"smaller field":    func(in *input) { in.bands[0].Rows[3].W = 1e30 },
		"2 weights":        func(in *input) { in.bands[1].Weight = in.bands[1].Weight[:2] },
		"2 visibilities":   func(in *input) { in.bands[1].Vis = in.bands[1].Vis[:2] },
		"all are flagged":  func(in *input) { clear(in.bands[0].Weight); in.bands = in.bands[:1] },
		"any weight":       func(in *input) { in.bands = nil },
		"too wide":         func(in *input) { in.weighting.Taper = sky.Beam{Major: 1e3, Minor: 1e3} },
		"robustness":       func(in *input) { in.weighting = Weighting{Scheme: Briggs, Robust: math.NaN()} },
		"weight scale":     func(in *input) { in.weighting.BandScale = []float64{1} },
	} {
		in := input{bands: scenes[1].observe(6, 10), grid: scenes[1].grid}
		spoil(&in)
		if _, err := NewOperator(in.bands, in.grid, in.weighting, in.options); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got error %q, want one with %q", err, want)
		}
	}

	plan := testenv.Must(NewPlan(scenes[1].observe(6, 10), scenes[1].grid, Options{}))
	if _, err := plan.Predict(t.Context(), sky.NewImage(scenes[0].grid)); err == nil {
		t.Error("a model on another grid was accepted")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := plan.Predict(ctx, sky.NewImage(plan.Grid())); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled call returned %v", err)
	}
}
