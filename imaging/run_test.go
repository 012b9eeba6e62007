package imaging

import (
	"context"
	"errors"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/fits"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// toySource is in arcseconds and Jy.
type toySource struct{ east, north, flux, fwhm float64 }

// toyData observes sources by direct sum, with 16 stations spread over about
// 10 km, in two windows of two channels near 1.4 GHz. The beam is about 4″.
func toyData(sigma float64, sources ...toySource) *uvdata.Set {
	random := rand.New(rand.NewPCG(7, 7))
	var east, north [16]float64
	for i := range east {
		sin, cos := math.Sincos(2.4 * float64(i))
		radius := 5000 * math.Pow(float64(i+1)/16, 1.7)
		east[i], north[i] = radius*sin, radius*cos
	}
	var rows []uvdata.Row
	for step := range 40 {
		sin, cos := math.Sincos(float64(step-20) * 0.06)
		for i := range east {
			for k := range i {
				x, y := east[i]-east[k], north[i]-north[k]
				u, towards := x*cos-y*sin, x*sin+y*cos
				rows = append(rows, uvdata.Row{U: u, V: 0.8 * towards, W: 0.6 * towards, Time: 6e4 + float64(step)/100, Station1: int32(k), Station2: int32(i)})
			}
		}
	}
	data := &uvdata.Set{Header: uvdata.Header{Telescope: "VLA", Stations: make([]uvdata.Station, 16)}}
	data.Field.Centre = sky.Direction{RA: 150 * sky.Degree, Dec: 53 * sky.Degree, Frame: "FK5", Equinox: 2000}
	for window, freq := range [][]float64{{1.30e9, 1.35e9}, {1.45e9, 1.50e9}} {
		band := uvdata.Band{Window: window, Freq: freq, Rows: rows}
		for _, row := range rows {
			for _, f := range freq {
				vis := complex(sigma*random.NormFloat64(), sigma*random.NormFloat64())
				for _, s := range sources {
					l, m, perMetre := s.east*float64(sky.Arcsec), s.north*float64(sky.Arcsec), f/uvdata.SpeedOfLight
					taper := math.Pi * s.fwhm * float64(sky.Arcsec) * math.Hypot(row.U, row.V) * perMetre
					turns := (row.U*l + row.V*m + row.W*(math.Sqrt(1-l*l-m*m)-1)) * perMetre
					vis += cmplx.Rect(s.flux*math.Exp(-taper*taper/math.Log(16)), 2*math.Pi*turns)
				}
				band.Vis, band.Weight = append(band.Vis, complex64(vis)), append(band.Weight, float32(1/(sigma*sigma)))
			}
		}
		data.Windows, data.Bands = append(data.Windows, uvdata.Window{Freq: freq, ChannelWidth: 1e6}), append(data.Bands, band)
	}
	return data
}

func cleanSettings(method string, size int, cell sky.Angle) Settings {
	s := DefaultSettings()
	s.Method, s.Size, s.Cell = method, size, cell
	return s
}

func mustImage(t *testing.T, data *uvdata.Set, s Settings) *Result {
	t.Helper()
	result, err := Run(t.Context(), data, s, nil)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func within(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.6g, want %.6g ± %.2g", what, got, want, tolerance)
	}
}

// valueAt returns the pixel nearest to an offset from the phase centre.
func valueAt(m *sky.Image, east, north sky.Angle) float64 {
	return float64(m.At(m.Width/2-int(math.Round(east.In(m.Cell))), m.Height/2+int(math.Round(north.In(m.Cell)))))
}

func warned(r *Result, words string) bool {
	return slices.ContainsFunc(r.Warnings, func(w string) bool { return strings.Contains(w, words) })
}

func TestBothCleansRecoverAWideField(t *testing.T) {
	// The last source has a w-phase of several radians.
	sources := []toySource{{9, 3, 1, 0}, {-300, 240, 0.2, 0}, {870, -900, 0.3, 0}}
	data := toyData(0.02, sources...)
	before := selectRows(data, func(int, uvdata.Row) bool { return true })
	for _, method := range []string{"hogbom", "multiscale"} {
		s := cleanSettings(method, 615, 3*sky.Arcsec)
		s.Taper = RoundTaper(9 * sky.Arcsec)
		result := mustImage(t, data, s)
		r := result.Final()
		for _, source := range sources {
			got := valueAt(r.Image, sky.Angle(source.east)*sky.Arcsec, sky.Angle(source.north)*sky.Arcsec)
			within(t, method+" peak", got, source.flux, 0.01*source.flux)
		}
		within(t, method+" flux", float64(r.Flux), 1.5, 0.015)
		within(t, method+" noise scale", result.NoiseScales[0], 1, 0.1)
		if r.Method != method || r.Model.Width != 615 || len(result.Warnings) > 0 {
			t.Errorf("%s on %+v: %q", r.Method, r.Model.Grid, result.Warnings)
		}
	}
	if !reflect.DeepEqual(data, before) {
		t.Error("the data changed")
	}
}

func TestTheAutomaticGridHoldsTheEmissionAndLittleMore(t *testing.T) {
	for name, c := range map[string]struct {
		sources []toySource
		reach   float64 // in arcseconds
	}{
		"compact":               {[]toySource{{9, 4, 1, 0}}, 9},
		"halo":                  {[]toySource{{0, 0, 1, 0}, {30, 0, 1, 60}}, 90},
		"faint source far away": {[]toySource{{9, 4, 1, 0}, {-100, 700, 0.005, 0}}, 700},
		"only a far source":     {[]toySource{{520, -80, 1, 0}}, 520},
	} {
		choice, err := ChooseGrid(t.Context(), toyData(0.02, c.sources...), DefaultSettings())
		if err != nil {
			t.Fatal(err)
		}
		within(t, "cell", choice.Grid.Cell.In(sky.Arcsec), 1.2, 0.2)
		if radius := float64(choice.Grid.Width) / 2 * choice.Grid.Cell.In(sky.Arcsec); radius < c.reach+8 || radius > 1.5*c.reach+90 {
			t.Errorf("%s: the image reaches %.0f″, since %s", name, radius, choice.SizeReason)
		}
	}
}

func TestNoiseAloneGivesAnEmptyModelAndAWarning(t *testing.T) {
	result := mustImage(t, toyData(1), cleanSettings("multiscale", 0, 0))
	if r := result.Final(); r.Flux != 0 || r.Iterations != 0 || !warned(result, "noise") || result.Grid.Width != blankSize {
		t.Errorf("%v in %d components on %+v; %q", r.Flux, r.Iterations, result.Grid, result.Warnings)
	}
	within(t, "noise scale", result.NoiseScales[1], 1, 0.04)
}

func TestTheNoiseScaleFindsAWindowWithWrongWeights(t *testing.T) {
	data := toyData(0.05, toySource{9, 4, 1, 0})
	within(t, "variance bound", varianceBound(data.Bands), 2, 1)
	for i := range data.Bands[1].Weight {
		data.Bands[1].Weight[i] *= 4
	}
	result := mustImage(t, data, cleanSettings("hogbom", 64, sky.Arcsec))
	within(t, "first scale", result.NoiseScales[0], 1, 0.04)
	within(t, "second scale", result.NoiseScales[1], 0.25, 0.01)
	within(t, "χ²", result.Final().ChiSquared, 1, 0.001)
}

func TestHeldOutBaselinesJudgeAModel(t *testing.T) {
	data := toyData(0.05, toySource{9, 4, 1, 0})
	kept, heldOut, err := HoldOut(data, 1)
	if err != nil {
		t.Fatal(err)
	}
	held := map[baseline]bool{}
	for _, row := range heldOut.Bands[0].Rows {
		held[baselineOf(row)] = true
	}
	shared := slices.ContainsFunc(kept.Bands[1].Rows, func(row uvdata.Row) bool { return held[baselineOf(row)] })
	if len(held) != 24 || shared || len(kept.Bands[0].Vis)+len(heldOut.Bands[0].Vis) != len(data.Bands[0].Vis) {
		t.Errorf("%d of 120 baselines are held out; some also kept: %v", len(held), shared)
	}
	_, same, _ := HoldOut(data, 1)
	_, other, _ := HoldOut(data, 2)
	if !reflect.DeepEqual(same, heldOut) || reflect.DeepEqual(other, heldOut) {
		t.Error("the seed does not set the split")
	}

	result := mustImage(t, kept, cleanSettings("hogbom", 64, sky.Arcsec))
	for model, want := range map[*sky.Image]float64{result.Final().Model: 1, sky.NewImage(result.Grid): 1 + 1/(2*0.05*0.05)} {
		got, err := ChiSquared(t.Context(), heldOut, model, result.NoiseScales)
		if err != nil {
			t.Fatal(err)
		}
		within(t, "held-out χ²", got, want, 0.06*want)
	}
}

func TestAMaskFromAFile(t *testing.T) {
	data := toyData(0.02, toySource{20, 4, 1, 0}, toySource{-20, 0, 0.01, 0})
	write := func(size int, cell sky.Angle, centre sky.Direction, value float32) string {
		mask := sky.NewImage(sky.Grid{Width: size, Height: size, Cell: cell})
		for y := range size {
			for x := range size / 2 {
				mask.Row(y)[x] = value
			}
		}
		file, err := os.Create(filepath.Join(t.TempDir(), "mask.fits"))
		if err == nil {
			err = errors.Join(fits.WriteImage(file, mask, fits.Meta{Centre: centre, Frequency: 1e9}), file.Close())
		}
		if err != nil {
			t.Fatal(err)
		}
		return file.Name()
	}
	here, s := data.Field.Centre, cleanSettings("multiscale", 0, 0)
	s.Mask = write(90, sky.Arcsec, here, 1)
	r := mustImage(t, data, s).Final()
	within(t, "flux in the eastern half", float64(r.Flux), 1, 0.005)
	within(t, "source outside", valueAt(r.Residual, -20*sky.Arcsec, 0), 0.01, 0.002)

	elsewhere := here
	elsewhere.Dec += 3 * sky.Arcsec
	s.Size, s.Cell = 90, sky.Arcsec
	for _, path := range []string{write(64, sky.Arcsec, here, 1), write(45, 2*sky.Arcsec, elsewhere, 1), write(300, sky.Arcsec/3, elsewhere, 1)} {
		s.Mask = path
		within(t, "flux within a mask on another grid", float64(mustImage(t, data, s).Final().Flux), 1, 0.005)
	}
	elsewhere.Dec += sky.Degree
	for cause, path := range map[string]string{
		"64×64": write(64, 0, here, 1), "covers no pixel": write(90, sky.Arcsec, elsewhere, 1),
		"zero": write(90, sky.Arcsec, here, 0), "absent.fits": "absent.fits",
	} {
		s.Mask = path
		if _, err := Run(t.Context(), data, s, nil); err == nil || !strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), path) {
			t.Errorf("want an error about %s, got %v", cause, err)
		}
	}
}

func TestAGivenBeamRestoresAndPoorChoicesWarn(t *testing.T) {
	data, s := toyData(0.01, toySource{9, 4, 1, 0}), cleanSettings("hogbom", 64, sky.Arcsec)
	s.Beam = sky.Beam{Major: 10 * sky.Arcsec, Minor: 10 * sky.Arcsec}
	image := mustImage(t, data, s).Final().Image
	within(t, "peak", valueAt(image, 9*sky.Arcsec, 4*sky.Arcsec), 1, 0.002)
	within(t, "half power", valueAt(image, 4*sky.Arcsec, 4*sky.Arcsec), 0.5, 0.002)

	s.Niter, s.Cell = 3, 4*sky.Arcsec
	if result := mustImage(t, data, s); !warned(result, "niter") || !warned(result, "cell is too large") {
		t.Errorf("the warnings are %q", result.Warnings)
	}
}

func TestASourceOutsideTheImageEarnsAWarning(t *testing.T) {
	data := toyData(0.01, toySource{0, 0, 5, 0}, toySource{16, 0, 1, 0})
	for size, want := range map[int]bool{16: true, 64: false} {
		if result := mustImage(t, data, cleanSettings("hogbom", size, sky.Arcsec)); warned(result, "misses") != want {
			t.Errorf("%d pixels: the warnings are %q", size, result.Warnings)
		}
	}
}

func TestDivergenceEarnsAWarning(t *testing.T) {
	snapshot := selectRows(toyData(0.01, toySource{0, 0, 20, 60}), func(r int, _ uvdata.Row) bool { return r < 28 })
	s := cleanSettings("hogbom", 520, 2*sky.Arcsec)
	s.MGain, s.Niter, s.AutoThreshold, s.AutoMask = 0.99, 3000, 0, 0
	j, err := newJob(t.Context(), snapshot, s, nil)
	if err != nil {
		t.Fatal(err)
	}
	j.PSF = j.PSF.Reframe(40, 40).Reframe(520, 520) // without most of its high sidelobes
	r, err := j.clean(t.Context(), "hogbom")
	if err != nil {
		t.Fatal(err)
	}
	if _, peak := clean.Measure(j.Dirty); !warned(j.Result, "diverged") || r.ResidualPeak > peak {
		t.Errorf("the peak went from %g to %g; the warnings are %q", peak, r.ResidualPeak, j.Warnings)
	}
}

func TestRunRefusesWhatItCannotImage(t *testing.T) {
	data := toyData(0.01)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Run(ctx, data, cleanSettings("hogbom", 0, 0), nil); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled run gave %v", err)
	}
	for _, band := range data.Bands {
		clear(band.Weight)
	}
	for _, set := range []*uvdata.Set{data, {}} {
		if _, err := Run(t.Context(), set, cleanSettings("dirty", 0, 0), nil); err == nil || !strings.Contains(err.Error(), "no usable") {
			t.Errorf("data with no samples gave %v", err)
		}
	}
}
