package imaging

import (
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/imaging/compact"
	"github.com/visage/visage/imaging/simulate"
	"github.com/visage/visage/internal/testenv"
	"github.com/visage/visage/internal/vlbitest"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

func ehtSettings(method string) Settings {
	s, _ := DefaultConfig().Settings("eht")
	s.Method, s.Selfcal, s.Samples, s.Steps, s.Device = method, true, 2, 10, "cpu"
	return s
}

func loadShared(t *testing.T, name string) *uvdata.Set {
	t.Helper()
	data, err := uvdata.Load(t.Context(), testenv.Shared(t, "data/"+name), uvdata.Selection{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// observedByEHT has a scan of 30 s every 20 minutes, at M87's declination.
func observedByEHT(t *testing.T, truth *sky.Image) *uvdata.Set {
	t.Helper()
	simulation, _ := DefaultConfig().Simulation("eht")
	simulation.Integration, simulation.Noise, simulation.Declination = 20*time.Minute, 6, new(12.4*sky.Degree)
	observation, err := simulation.Observe(t.Context(), simulate.Sky{Image: truth})
	if err != nil {
		t.Fatal(err)
	}
	return observation.Data
}

// namedToyData is toyData whose stations can be given errors.
func namedToyData(sigma float64, sources ...toySource) *uvdata.Set {
	data := toyData(sigma, sources...)
	for i := range data.Stations {
		data.Stations[i].Name = fmt.Sprint("S", i)
	}
	return data
}

func TestTheRingOfM87FromUncalibratedPhases(t *testing.T) {
	data := loadShared(t, "uvfits/SR1_M87_2017_100_lo_hops_netcal_StokesI.uvfits")
	result := mustImage(t, data, ehtSettings(DefaultSettings().Method))
	for _, r := range result.Reconstructions {
		ring := vlbitest.MeasureRing(r.Image)
		within(t, r.Method+" diameter", ring.Diameter, 42, 4)
		within(t, r.Method+" bright side", ring.Bright, 180, 45)
		within(t, r.Method+" flux", float64(r.Flux), 0.6, 0.08)
		if ring.Centre > 0.65 || r.Closures.Phase > 2 || r.Closures.LogAmplitude > 2 {
			t.Errorf("%s: %+v, %+v", r.Method, ring, r.Closures)
		}
	}
	varied := slices.ContainsFunc(result.Calibration.Gains, func(g Gain) bool { return g.AmplitudeStd > 0.005 && g.PhaseStd > 0.005 })
	if len(result.Reconstructions) != 2 || !varied || !result.Calibration.Centred || len(result.Warnings) > 0 {
		t.Errorf("%d reconstructions; the samples' gains vary: %v; %q", len(result.Reconstructions), varied, result.Warnings)
	}
}

func TestEHTTablesGiveTheGainsOfTheirTwins(t *testing.T) {
	for stem, ending := range map[string]string{"SR1_M87_2017_100_lo_hops_netcal_StokesI": ".txt", "SR1_M87_2017_101_lo_hops_netcal_StokesI": ".csv"} {
		gains := func(name string) map[string]complex128 {
			data, s := loadShared(t, name), ehtSettings("dirty")
			p, err := prepare(data, s)
			if err != nil {
				t.Fatal(err)
			}
			c := &calibrator{skyModel: newSkyModel(p.data, p.variance), prepared: p}
			c.options.AmplitudeErrors, _, _ = s.gainErrors(data.Stations)
			predicted, err := c.predict(t.Context(), vlbitest.Shapes["crescent"].Draw(0.6))
			if err != nil {
				t.Fatal(err)
			}
			solved, _ := c.solve(predicted)
			byName := map[string]complex128{}
			for _, g := range gainTable(c.ofInput(solved, s), data) {
				byName[fmt.Sprint(data.Stations[g.Station].Name, data.Stations[g.Reference].Name, math.Floor(g.Time*8640+0.25))] = g.Value
			}
			return byName
		}
		got, want, worst := gains("uvtable/"+stem+ending), gains("uvfits/"+stem+".uvfits"), 0.0
		for key, gain := range want {
			worst = max(worst, cmplx.Abs(got[key]/gain-1))
		}
		if t.Logf("%s: %.1e", ending, worst); len(got) != len(want) || len(got) < 1000 || !(worst < 1e-3) {
			t.Errorf("%s has %d gains, and its twin %d; they differ by up to %g", ending, len(got), len(want), worst)
		}
	}
}

func TestScrambledDiscsAndDoublesComeBackAndAreNoRings(t *testing.T) {
	seen := func(model *sky.Image) *sky.Image {
		return clean.NewRestorer(model.Grid, sky.Beam{Major: 12 * sky.Microarcsec, Minor: 12 * sky.Microarcsec}).Convolve(model).Reframe(64, 64)
	}
	for _, name := range []string{"disc", "double"} {
		truth, spoiler := vlbitest.Shapes[name].Draw(0.6), vlbitest.Errors{Phase: 10, Amplitude: 0.1, Poor: map[string]float64{"LMT": 0.6}, Seed: 7}
		data, s := spoiler.Spoil(observedByEHT(t, truth)), ehtSettings("multiscale")
		result := mustImage(t, data, s)
		r := result.Final()
		likeness := vlbitest.Likeness(seen(r.Model), seen(truth), 6)
		left := spoiler.Left(data, result.Calibration.Data)
		if t.Log(name, likeness, left, r.Flux, r.Closures); likeness < 0.98 || math.Hypot(left.Scale, left.Amplitude) > 0.05 || left.Phase > 0.2 || r.Closures.Phase > 2 {
			t.Errorf("%s: likeness %.3f; gains off by %+v; %+v", name, likeness, left, r.Closures)
		}
		if centre := valueAt(r.Image, 0, 0) / r.Image.Peak(); name == "disc" && centre < 0.8 {
			t.Errorf("the disc's centre has %.2f of its peak", centre)
		}
		s.Selfcal = false
		if _, err := Run(t.Context(), data, s, nil); !errors.Is(err, ErrIncoherent) || !strings.Contains(err.Error(), "--selfcal") {
			t.Errorf("%s without selfcal: %v", name, err)
		}
	}
}

func TestCalibratedEHTDataGetNoFalseSourcesByDefault(t *testing.T) {
	result := mustImage(t, loadShared(t, "uvfits/SR2_M87_2017_101_lo_hops_zbl-dtcal+selfcal.uvfits"), cleanSettings("multiscale", 0, 0))
	image, highest := result.Final().Image, 0.0
	for i, v := range image.Pix {
		if l, m := image.Cosines(i%image.Width, i/image.Width); math.Hypot(l, m) > float64(70*sky.Microarcsec) {
			highest = max(highest, float64(v))
		}
	}
	within(t, "diameter at the fitted beam", vlbitest.MeasureRing(image).Diameter, 40, 4)
	if highest > 0.1*image.Peak() || !result.Confined || result.Grid.Width != minAutoSize {
		t.Errorf("blank sky reaches %.2f of the peak, on %d pixels", highest/image.Peak(), result.Grid.Width)
	}
	// This file's gains are too poor for any image.
	poor := loadShared(t, "uvfits/M87_2017_100_casa_spw0to31_polcal.uvfits")
	if _, err := Run(t.Context(), poor, cleanSettings("multiscale", 128, 2*sky.Microarcsec), nil); err == nil || !strings.Contains(err.Error(), "--selfcal") {
		t.Errorf("poorly calibrated data gave %v", err)
	}
}

func TestSelfcalRestoresAVLAFieldAndKeepsItsPosition(t *testing.T) {
	data := namedToyData(0.02, toySource{9, 4, 1, 0}, toySource{-12, 14, 0.1, 0})
	for _, phase := range []float64{0.4, 10} {
		spoiler, s := vlbitest.Errors{Phase: phase, Amplitude: 0.05, Seed: 1}, cleanSettings("hogbom", 96, sky.Arcsec)
		spoilt := spoiler.Spoil(data)
		before := selectRows(spoilt, func(int, uvdata.Row) bool { return true })
		if _, err := Run(t.Context(), spoilt, s, nil); errors.Is(err, ErrIncoherent) != (phase > 1) {
			t.Errorf("phases of %g rad without selfcal: %v", phase, err)
		}
		s.Selfcal = true
		result, east, north := mustImage(t, spoilt, s), 9*sky.Arcsec, 4*sky.Arcsec
		if result.Calibration.Centred != (phase > 1) || len(result.Warnings) > 0 || !reflect.DeepEqual(spoilt, before) {
			t.Fatalf("phases of %g rad: centred is %v; %q", phase, result.Calibration.Centred, result.Warnings)
		} else if phase > 1 {
			east, north = 0, 0
		}
		r := result.Final()
		within(t, "the core", valueAt(r.Image, east, north), 1, 0.05)
		within(t, "its companion", valueAt(r.Image, east-21*sky.Arcsec, north+10*sky.Arcsec), 0.1, 0.006)
		within(t, "the companion's mirror image", valueAt(r.Image, east+21*sky.Arcsec, north-10*sky.Arcsec), 0, 0.002)
		within(t, "closure χ²", r.Closures.Phase, 1, 0.3)
		if left := spoiler.Left(spoilt, result.Calibration.Data); left.Amplitude > 0.01 || left.Phase > 0.01 {
			t.Errorf("the gains are off by %+v", left)
		}
	}
}

// observedBy has so many integrations in four hours.
func observedBy(t *testing.T, preset string, shape vlbitest.Shape, cellsPerBeam float64, integrations int) *uvdata.Set {
	t.Helper()
	simulation, _ := DefaultConfig().Simulation(preset)
	simulation.Track, simulation.Integration, simulation.Channels, simulation.CellsPerBeam = 4*time.Hour, 4*time.Hour/time.Duration(integrations), 1, cellsPerBeam
	observation, err := simulation.Observe(t.Context(), simulate.Sky{Image: shape.Draw(1)})
	if err != nil {
		t.Fatal(err)
	}
	return observation.Data
}

func TestTheVLAAndTheVLBAGiveBackTheirGains(t *testing.T) {
	for _, c := range []struct {
		preset           string
		integrations     int
		phase, tolerance float64
	}{{"vla", 20, 0.4, 0.003}, {"vla", 20, 10, 0.003}, {"vlba", 120, 10, 0.01}} {
		spoiler, s := vlbitest.Errors{Phase: c.phase, Amplitude: 0.1, Seed: 11}, cleanSettings("dirty", 96, 0)
		data := spoiler.Spoil(observedBy(t, c.preset, vlbitest.CoreAndJet, 8, c.integrations))
		s.Selfcal = true
		if left := spoiler.Left(data, mustImage(t, data, s).Calibration.Data); !(max(left.Amplitude, left.Phase) <= c.tolerance) {
			t.Errorf("%+v: the gains are off by %+v", c, left)
		}
	}
}

func TestTwentyScrambledIntegrationsAreRefusedAndCalibratedOnesAreNot(t *testing.T) {
	for name, data := range map[string]*uvdata.Set{
		"a point":    observedBy(t, "vlba", vlbitest.Shapes["double"], 100, 20),
		"a ring":     observedBy(t, "vlba", vlbitest.Shapes["ring"], 8, 20),
		"a VLA core": observedBy(t, "vla", vlbitest.CoreAndJet, 8, 20),
	} {
		s := cleanSettings("hogbom", 64, 0)
		s.Niter = 10
		mustImage(t, data, s)
		if _, err := Run(t.Context(), vlbitest.Errors{Phase: 10, Seed: 20}.Spoil(data), s, nil); !errors.Is(err, ErrIncoherent) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestNoiseAndFaintOrOutlyingSourcesAreNotIncoherent(t *testing.T) {
	point := sky.NewImage(sky.Grid{Width: 32, Height: 32, Cell: 2 * sky.Microarcsec})
	point.Pix[100] = 1e-9
	noise := observedByEHT(t, point)
	point.Pix[100] = 2e-3
	for name, data := range map[string]*uvdata.Set{
		"noise": toyData(1), "a faint source": toyData(1, toySource{9, 4, 0.04, 0}), "a source outside": toyData(0.05, toySource{200, -150, 1, 0}),
		"the EHT's noise": noise, "the EHT's faint source": observedByEHT(t, point),
	} {
		s := cleanSettings("hogbom", 64, 0)
		s.Niter = 100
		if result, err := Run(t.Context(), data, s, nil); err != nil || strings.HasSuffix(name, "noise") && result.Final().Flux != 0 {
			t.Errorf("%s: %v", name, err)
		}
		if s.Selfcal = true; strings.HasSuffix(name, "noise") {
			if _, err := Run(t.Context(), data, s, nil); !errors.Is(err, errTooFaint) {
				t.Errorf("%s with selfcal: %v", name, err)
			}
		}
	}
}

func TestSelfcalNamesWhatItCannotDo(t *testing.T) {
	data := toyData(0.5, toySource{9, 4, 0.1, 0})
	for cause, change := range map[string]func(*Settings){
		"taper":            func(s *Settings) { s.Taper = RoundTaper(10 * sky.Arcsec) },
		"cell is too":      func(s *Settings) { s.Cell = 4 * sky.Arcsec },
		"Stokes I":         func(s *Settings) { s.Stokes = "IQUV" },
		"give --selfcal":   func(s *Settings) { s.Selfcal, s.SolutionInterval = false, time.Minute },
		"in a solint of":   func(s *Settings) { s.SolutionInterval = time.Second },
		`gain-error has "`: func(s *Settings) { s.GainError = []string{"LM=much"} },
	} {
		s := cleanSettings("hogbom", 64, sky.Arcsec)
		s.Selfcal = true
		change(&s)
		if _, err := Run(t.Context(), data, s, nil); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%v, want %q", err, cause)
		}
	}
	s := Settings{GainError: []string{"lm = 50%", "0.1", "PV:0"}}
	got, unknown, err := s.gainErrors([]uvdata.Station{{Name: "AA"}, {Name: "LM"}, {Name: "pv"}})
	if !slices.Equal(got, []float64{0.1, 0.5, 0}) || unknown != nil || err != nil {
		t.Errorf("%v, %q, %v", got, unknown, err)
	}
}

func TestSamplesThatDifferOnlyInPositionHaveNoSpread(t *testing.T) {
	truth, random := vlbitest.Shapes["crescent"].Draw(1), rand.New(rand.NewPCG(1, 1))
	j := &job{Result: &Result{Reconstructions: []*Reconstruction{{Model: truth}}}, settings: ehtSettings("ddrm"), calibrator: &calibrator{}}
	j.Grid, j.Beam = truth.Grid, j.settings.Beam
	var p posterior
	for range 3 {
		p.samples = append(p.samples, compact.Shifted(truth, 2*random.NormFloat64(), 2*random.NormFloat64()))
	}
	spread := func(p posterior) float64 {
		r := &Reconstruction{Model: p.model()}
		p.describe(r, j.convolve)
		return r.ImageStd.Peak()
	}
	if before, after := spread(p), spread(j.aligned(p)); after > before/50 {
		t.Errorf("the spread goes from %g to %g", before, after)
	}
}
