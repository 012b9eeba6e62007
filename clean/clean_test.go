package clean

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/visage/visage/internal/testenv"
	"github.com/visage/visage/sky"
)

var algorithms = map[string][]float64{"hogbom": nil, "multiscale": {0, 4, 8, 16}}

func TestPointsAreRecovered(t *testing.T) {
	a := newArray(75, 66, 600, 4)
	truth := sky.NewImage(a.grid)
	points := []struct {
		x, y int
		flux float32
	}{{40, 30, 1}, {3, 62, 0.2}, {70, 8, -0.05}}
	for _, p := range points {
		truth.Row(p.y)[p.x] = p.flux
	}
	dirty, psf := a.observe(truth, 1e-4, 1), a.psf()
	testenv.EachLevel(t, func(t *testing.T) {
		for name, scales := range algorithms {
			result := a.deconvolve(t, dirty, psf, usual(scales...))
			for _, p := range points {
				near(t, name+" flux", boxFlux(result.Model, p.x-2, p.y-2, p.x+3, p.y+3), float64(p.flux), 1e-3)
			}
			rms, _ := Measure(result.Residual)
			near(t, name+" residual", rms, 1e-4, 2e-5)
			if result.Stop != ReachedThreshold || result.MajorCycles != 1 {
				t.Errorf("%s: %d major cycles, then %s", name, result.MajorCycles, result.Stop)
			}
		}
	})
}

// textbook is Högbom's loop as he gave it.
func textbook(dirty, psf *sky.Image, gain float32, steps int) *sky.Image {
	model, residual := sky.NewImage(dirty.Grid), dirty.Clone()
	for range steps {
		best := 0
		for i, v := range residual.Pix {
			if abs(v) > abs(residual.Pix[best]) {
				best = i
			}
		}
		flux := gain * residual.Pix[best]
		model.Pix[best] += flux
		for i := range residual.Pix {
			residual.Pix[i] -= flux * psf.At(i%dirty.Width-best%dirty.Width+psf.Width/2, i/dirty.Width-best/dirty.Width+psf.Height/2)
		}
	}
	return model
}

func TestHogbomMatchesTheTextbook(t *testing.T) {
	a := newArray(70, 50, 300, 3)
	truth := sky.NewImage(a.grid)
	addBlob(truth, 20.3, 21.1, 3, 2)
	addBlob(truth, 66.2, 40.4, 1, 1)
	dirty, psf := a.observe(truth, 1e-3, 1), a.psf()
	got := a.deconvolve(t, dirty, psf, Settings{MaxComponents: 60, Gain: 0.1, MajorGain: 0.8})
	_, worst := distance(got.Model, textbook(dirty, psf, 0.1, 60))
	near(t, "largest difference", worst, 0, 1e-4)
	if got.Stop != ReachedLimit || got.Components != 60 {
		t.Errorf("%d components, then %s", got.Components, got.Stop)
	}
}

func TestMultiscaleBeatsHogbomOnExtendedEmission(t *testing.T) {
	a := newArray(96, 96, 500, 4)
	truth := sky.NewImage(a.grid)
	addBlob(truth, 45, 50, 22, 10)
	addBlob(truth, 60, 38, 7, 2)
	dirty, psf := a.observe(truth, 1e-3, 1), a.psf()
	restorer := NewRestorer(a.grid, FitBeam(psf))
	points, blobs := a.deconvolve(t, dirty, psf, usual()), a.deconvolve(t, dirty, psf, usual(AutoScales(a.grid, psf)...))
	pointError, _ := distance(restorer.Convolve(points.Model), restorer.Convolve(truth))
	blobError, _ := distance(restorer.Convolve(blobs.Model), restorer.Convolve(truth))
	if blobError > 0.7*pointError || blobError > 1e-3 {
		t.Errorf("errors are %g with scales and %g without", blobError, pointError)
	}
	near(t, "flux", float64(Flux(blobs.Model)), 12, 0.12)
}

func TestPureNoiseGivesAnEmptyModel(t *testing.T) {
	for _, samples := range []int{60, 800} {
		a := newArray(64, 64, samples, 3)
		psf := a.psf()
		for seed := range uint64(4) {
			dirty := a.observe(sky.NewImage(a.grid), 1, seed)
			for name, scales := range algorithms {
				s := usual(scales...)
				s.AutoMask, s.AutoThreshold, s.ThermalNoise = 0, 3, 1
				if got := a.deconvolve(t, dirty, psf, s); got.Stop != OnlyNoise || got.Components+got.MajorCycles > 0 || Flux(got.Model) != 0 {
					t.Errorf("%s, seed %d: %d components, then %s", name, seed, got.Components, got.Stop)
				}
			}
		}
	}
}

func TestSidelobesAreNotTakenForNoise(t *testing.T) {
	a := newArray(64, 64, 14, 4)
	truth := sky.NewImage(a.grid)
	truth.Row(30)[35], truth.Row(40)[20] = 1, 0.6
	dirty, s := a.observe(truth, 1e-3, 1), usual()
	if _, peak := Measure(dirty); peak > 4.6*Noise(dirty) {
		t.Fatal("the sidelobes are too low for this test")
	}
	s.ThermalNoise = 1e-3
	got := a.deconvolve(t, dirty, a.psf(), s)
	near(t, "flux", boxFlux(got.Model, 33, 28, 38, 33), 1, 0.05)
	rms, _ := Measure(got.Residual)
	near(t, "residual", rms, 0, 5e-3)
}

func TestDivergenceKeepsTheBestModel(t *testing.T) {
	a := newArray(64, 64, 40, 4)
	truth := sky.NewImage(a.grid)
	addBlob(truth, 30, 34, 18, 20)
	dirty := a.observe(truth, 1e-3, 1)
	before, _ := Measure(dirty)
	for name, scales := range algorithms {
		// This PSF lacks most of the high sidelobes.
		got := a.deconvolve(t, dirty, a.psf().Reframe(24, 24), Settings{Scales: scales, MaxComponents: 20000, Gain: 0.2, MajorGain: 0.99, PSFError: 1})
		truly, _, _ := a.residual(t.Context(), got.Model)
		after, _ := Measure(truly)
		if _, mismatch := distance(truly, got.Residual); got.Stop != Diverged || after > before || mismatch > 1e-4 {
			t.Errorf("%s: %s; rms went from %g to %g; the residual is off by %g", name, got.Stop, before, after, mismatch)
		}
	}
}

func TestALateDivergenceKeepsEarlierCycles(t *testing.T) {
	a := newArray(48, 48, 300, 3)
	truth := sky.NewImage(a.grid)
	truth.Row(20)[25] = 1
	dirty, s, calls := a.observe(truth, 1e-4, 1), usual(), 0
	s.PSFError = 1
	got, err := Deconvolve(t.Context(), dirty, a.psf(), func(ctx context.Context, model *sky.Image) (*sky.Image, float64, error) {
		if calls++; calls > 1 {
			return dirty, 0, nil
		}
		return a.residual(ctx, model)
	}, s, nil)
	if err != nil || got.Stop != Diverged {
		t.Fatal(got, err)
	}
	near(t, "flux", float64(Flux(got.Model)), 0.81, 0.02)
	near(t, "residual", float64(got.Residual.At(25, 20)), 1-float64(Flux(got.Model)), 1e-3)
}

func TestEmissionAtTheEdgeWrapsNothingAround(t *testing.T) {
	a := newArray(80, 80, 700, 3)
	truth := sky.NewImage(a.grid)
	addBlob(truth, 2, 77, 12, 5)
	dirty, psf := a.observe(truth, 1e-3, 1), a.psf()
	for _, scales := range [][]float64{{6, 12}, {0, 6, 12}} {
		got := a.deconvolve(t, dirty, psf, usual(scales...))
		if got.Stop != ReachedThreshold {
			t.Errorf("scales %v: %d components, then %s", scales, got.Components, got.Stop)
		}
		flux := sum(truth.Pix)
		near(t, "flux in the corner", boxFlux(got.Model, 0, 50, 30, 80), flux, 0.05*flux)
		restored := NewRestorer(a.grid, FitBeam(psf)).Convolve(got.Model)
		for _, corner := range [][2]int{{79, 77}, {2, 0}, {79, 0}} {
			near(t, "a far corner", float64(restored.At(corner[0], corner[1])), 0, 3e-3)
		}
	}
}

func TestAMaskHoldsTheWholeModel(t *testing.T) {
	a := newArray(64, 64, 500, 3)
	truth := sky.NewImage(a.grid)
	addBlob(truth, 18, 30, 8, 3)
	truth.Row(30)[50] = 0.02
	dirty, psf := a.observe(truth, 1e-4, 1), a.psf()
	for name, scales := range algorithms {
		s := usual(scales...)
		s.Mask = make([]bool, a.grid.Len())
		for i := range s.Mask {
			s.Mask[i] = i%64 < 36
		}
		got := a.deconvolve(t, dirty, psf, s)
		for i, v := range got.Model.Pix {
			if v != 0 && !s.Mask[i] {
				t.Fatalf("%s: pixel %d is outside the mask", name, i)
			}
		}
		near(t, name+" flux", float64(Flux(got.Model)), 3, 0.1)
		near(t, name+" source outside", float64(got.Residual.At(50, 30)), 0.02, 0.006)
	}
}

func TestTheThresholdIsMet(t *testing.T) {
	a := newArray(48, 48, 300, 3)
	truth := sky.NewImage(a.grid)
	addBlob(truth, 20, 20, 5, 3)
	got := a.deconvolve(t, a.observe(truth, 1e-5, 1), a.psf(), Settings{MaxComponents: 1e5, Gain: 0.1, MajorGain: 0.8, Threshold: 0.01})
	_, peak := Measure(got.Residual)
	near(t, "residual peak", peak, 0.01, 0.001)
}

func TestThreadsDoNotChangeTheModel(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	a := newArray(150, 130, 100, 4)
	truth := sky.NewImage(a.grid)
	addBlob(truth, 70, 60, 10, 3)
	dirty, psf := a.observe(truth, 1e-3, 1), a.psf()
	var models [][]float32
	for _, threads := range []int{1, 3} {
		runtime.GOMAXPROCS(threads)
		models = append(models, a.deconvolve(t, dirty, psf, usual(0, 5, 20)).Model.Pix)
	}
	if !slices.Equal(models[0], models[1]) || sum(models[0]) < 2 {
		t.Error("the models differ, or are empty")
	}
}

func TestBadInputIsRefused(t *testing.T) {
	a := newArray(32, 32, 100, 3)
	truth := sky.NewImage(a.grid)
	truth.Pix[500] = 1
	for name, spoil := range map[string]func(s *Settings, dirty, psf *sky.Image){
		"gain":           func(s *Settings, _, _ *sky.Image) { s.Gain = 0 },
		"mask":           func(s *Settings, _, _ *sky.Image) { s.Mask = []bool{true} },
		"negative scale": func(s *Settings, _, _ *sky.Image) { s.Scales = []float64{-1} },
		"huge scale":     func(s *Settings, _, _ *sky.Image) { s.Scales = []float64{1e9} },
		"NaN":            func(_ *Settings, dirty, _ *sky.Image) { dirty.Pix[3] = float32(math.NaN()) },
		"PSF":            func(_ *Settings, _, psf *sky.Image) { clear(psf.Pix) },
	} {
		s, dirty, psf := usual(), a.observe(truth, 1e-3, 1), a.psf()
		spoil(&s, dirty, psf)
		if _, err := Deconvolve(t.Context(), dirty, psf, a.residual, s, nil); err == nil {
			t.Errorf("a bad %s passed", name)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Deconvolve(ctx, a.observe(truth, 1e-3, 1), a.psf(), a.residual, usual(), nil); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled run gave %v", err)
	}
}

func TestLargeImagesKeepLessAndEndAlike(t *testing.T) {
	a := newArray(48, 48, 300, 3)
	truth := sky.NewImage(a.grid)
	truth.Row(20)[25], truth.Row(31)[12] = 1, 0.2
	dirty, s := a.observe(truth, 1e-3, 1), usual(0, 4)
	s.PSFError = 1
	want := a.deconvolve(t, dirty, a.psf(), s)
	defer func(pixels int) { largeImage = pixels }(largeImage)
	largeImage = 1
	got := a.deconvolve(t, dirty, a.psf(), s)
	near(t, "flux", float64(Flux(got.Model)), float64(Flux(want.Model)), 1e-3)
	near(t, "noise", Noise(got.Residual)/Noise(want.Residual), 1, 0.02)

	calls := 0
	got, err := Deconvolve(t.Context(), dirty, a.psf(), func(ctx context.Context, model *sky.Image) (*sky.Image, float64, error) {
		if calls++; calls == 2 {
			return dirty, 0, nil
		}
		return a.residual(ctx, model)
	}, s, nil)
	if err != nil || got.Stop != Diverged {
		t.Fatal(got, err)
	}
	truly, _, _ := a.residual(t.Context(), got.Model)
	if _, mismatch := distance(truly, got.Residual); Flux(got.Model) < 0.7 || mismatch > 1e-6 {
		t.Errorf("after diverging, the model has %v and its residual is off by %g", Flux(got.Model), mismatch)
	}
}
