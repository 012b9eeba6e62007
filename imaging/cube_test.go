package imaging

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/primarybeam"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

func lineSource(east, north float64, fluxes ...float64) spectralSource {
	return spectralSource{east, north, 0, func(channel int, _ float64) [4]float64 { return [4]float64{fluxes[channel]} }}
}

func cubeSettings(method, stokes string, planes PlaneCount) Settings {
	s := cleanSettings(method, 64, sky.Arcsec)
	s.Stokes, s.ChannelsOut, s.Samples, s.Steps, s.Device = stokes, planes, 2, 4, "cpu"
	return s
}

func vlaGain() func(sky.Angle, float64) float64 {
	patterns := map[float64]primarybeam.Pattern{}
	return func(radius sky.Angle, hertz float64) float64 {
		if _, ok := patterns[hertz]; !ok {
			patterns[hertz] = primarybeam.NewPattern("vla", "vla", hertz)
		}
		return float64(patterns[hertz].AtSquare(float64(radius * radius)))
	}
}

func TestLinesLandInTheirChannelsOnceTheContinuumIsGone(t *testing.T) {
	// The file's frequencies fall, so its channel c is the cube's 7−c.
	emission, absorption := []float64{0, 0, 0.2, 0.5, 0.1, 0, 0, 0}, []float64{0, 0, 0, 0, -0.3, 0, 0, 0}
	sources := []spectralSource{lineSource(9, 4, emission...), lineSource(-12, -15, absorption...), powerLawSource(-12, -15, 0, 2, -3)}
	path := (&toyFile{freq: evenly(1420e6, -1e5, 8), products: circularHands, sigma: 0.01, sources: sources, flagged: []int{5}}).save(t)
	for _, method := range []string{"hogbom", "iuwt"} {
		s := cubeSettings(method, "I", AllChannels)
		s.RestFrequency = 1420e6
		c := mustCube(t, path, uvdata.Selection{Channels: "1-5", Continuum: uvdata.Continuum{Channels: "0-1,5-7", Order: 1}}, s)
		cube := c.read("image")
		within(t, "the first frequency", cube.Frequency, 1419.5e6, 1e-3)
		within(t, "the step", cube.Bandwidth, 1e5, 1e-3)
		for plane := 1; plane < 5; plane++ {
			within(t, method+" emission", sources[0].in(cube.Planes[plane]), emission[5-plane], 0.002)
			within(t, method+" absorption", sources[1].in(cube.Planes[plane]), absorption[5-plane], 0.002)
			within(t, method+" model", c.Planes[plane].Final().Flux, emission[5-plane]+absorption[5-plane], 0.008)
			within(t, "the velocity", *c.Planes[plane].Velocity, 21.11214*float64(5-plane), 1e-3)
		}
		if !math.IsNaN(sources[0].in(cube.Planes[0])) || len(c.Warnings) != 1 || !strings.HasPrefix(c.Warnings[0], "channel 0: there are no usable") {
			t.Errorf("%s: the flagged channel has %g, and the warnings are %q", method, sources[0].in(cube.Planes[0]), c.Warnings)
		}
	}
}

func TestACommonBeamKeepsPeaksAndFluxes(t *testing.T) {
	point, blob := powerLawSource(-15, 12, 0, 1, 0), powerLawSource(10, -8, 6, 1, 0)
	path := (&toyFile{freq: evenly(1.2e9, 0.2e9, 3), products: linearHands, sigma: 0.01, sources: []spectralSource{point, blob}}).save(t)
	s := cubeSettings("multiscale", "I", AllChannels)
	for _, s.CommonBeam = range []bool{false, true} {
		c := mustCube(t, path, uvdata.Selection{}, s)
		for i, plane := range c.read("image").Planes {
			beam := c.Planes[i].Beam
			within(t, "the point", point.in(plane), 1, 0.01)
			within(t, "the flux", float64(clean.Flux(plane))/(math.Pi/math.Log(16)*beam.Major*beam.Minor), 2, 0.02)
			if same := beam == c.Planes[0].Beam; i > 0 && same != s.CommonBeam {
				t.Errorf("common %v: the beams are %v and %v", s.CommonBeam, c.Planes[0].Beam, beam)
			}
		}
	}
}

func TestStokesParametersComeFromEitherKindOfFeed(t *testing.T) {
	want := [4]float64{1, -0.1, 0.15, -0.05}
	source := spectralSource{9, 4, 0, func(int, float64) [4]float64 { return want }}
	for i, method := range append([]string{"hogbom", "multiscale", "iuwt"}, DiffusionMethods()...) {
		path := (&toyFile{freq: evenly(1.4e9, 1e6, 2), products: [][]uvdata.Product{circularHands, linearHands}[i%2], sigma: 0.01, sources: []spectralSource{source}}).save(t)
		c := mustCube(t, path, uvdata.Selection{}, cubeSettings(method, "v,u,q,i", 1))
		for s, plane := range c.read("image").Planes {
			within(t, fmt.Sprint(method, " plane ", s), source.in(plane), want[s], 0.02*math.Abs(want[s]))
			within(t, fmt.Sprint(method, " flux ", s), c.Planes[s].Final().Flux, want[s], 0.015+0.03*math.Abs(want[s]))
		}
		angle := c.read("polarisation-angle").Planes[0]
		within(t, "the angle", source.in(angle), 61.845, 0.3)
		within(t, "the polarised intensity", source.in(c.read("polarised-intensity").Planes[0]), 0.1803, 0.002)
		if !math.IsNaN(float64(angle.At(5, 5))) {
			t.Errorf("noise has the angle %g", angle.At(5, 5))
		}
		if isDiffusion(method) && c.Planes[0].Final().Method == method {
			if errors := c.read("image-std").Planes; !(source.in(errors[0]) > 0) || !math.IsNaN(source.in(errors[1])) || c.Planes[1].Final().Method != "multiscale" {
				t.Errorf("%s: the errors of I and Q are %g and %g", method, source.in(errors[0]), source.in(errors[1]))
			}
		}
	}
}

func TestPlanesAreTheSameInAnyBatchesAndOrder(t *testing.T) {
	source := lineSource(9, 4, 1, 2, 3, 4)
	low := (&toyFile{freq: evenly(1400e6, 1e6, 2), products: circularHands, sigma: 0.1, sources: []spectralSource{source}}).save(t)
	high := (&toyFile{freq: evenly(1403e6, 1e6, 4), products: linearHands, sigma: 0.1, sources: []spectralSource{source}}).save(t)
	s := cubeSettings("dirty", "IV", AllChannels)
	s.Cell = 0
	whole, err := makeCube(t, []string{low, high}, uvdata.Selection{}, s)
	if err != nil {
		t.Fatal(err)
	}
	cube, err := PlanCube(t.Context(), []string{high, low}, uvdata.Selection{Memory: uvdata.Memory{Allowance: 400e3}}, s, nil)
	if err != nil || cube.batchEnd(3, 7) > 6 {
		t.Fatal("the planes are not in several batches: ", err)
	}
	folder := t.TempDir()
	split := writtenCube{t: t, prefix: folder + "/c"}
	for _, shard := range [][]int{{13, 2, 5, 7, 8, 9, 10, 11, 12}, {0, 1, 3, 4, 6}} {
		if _, err := cube.Assemble(t.Context(), folder, split.prefix, false); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("with planes missing: %v", err)
		}
		if err := cube.ImagePlanes(t.Context(), shard, folder, nil); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := cube.Assemble(t.Context(), folder, split.prefix, false); err != nil {
		t.Fatal(err)
	}
	want := whole.read("dirty").Planes
	for i, plane := range split.read("dirty").Planes {
		if peak := []float64{1, 2, -1, 1, 2, 3, 4, 0, 0, -1, 0, 0, 0, 0}[i]; peak >= 0 {
			within(t, "the peak", plane.Peak(), peak, 0.02+0.1*peak) // it lies between pixels
			_, difference := clean.Measure(plane.Plus(-1, want[i]))
			within(t, "the difference", difference, 0, 1e-5)
		} else if !math.IsInf(plane.Peak(), -1) {
			t.Errorf("plane %d, between the files, is not blank", i)
		}
	}
	if err := os.Truncate(PlanePath(folder, 3), 2000); err != nil {
		t.Fatal(err)
	}
	if _, err := cube.Assemble(t.Context(), folder, split.prefix, true); !strings.Contains(fmt.Sprint(err), "damaged") {
		t.Errorf("with a plane cut short: %v", err)
	}
}

func TestTheSizeCoversALineThatTheWholeBandHides(t *testing.T) {
	fluxes := make([]float64, 8)
	fluxes[0], fluxes[1], fluxes[2], fluxes[3] = 0.1, 0.1, 0.1, 0.1
	fluxes[4], fluxes[5], fluxes[6], fluxes[7] = -0.1, -0.1, -0.1, -0.1
	path := (&toyFile{freq: evenly(1.4e9, 1e6, 8), products: circularHands[:1], sigma: 0.05, sources: []spectralSource{lineSource(200, 0, fluxes...)}}).save(t)
	s := cubeSettings("dirty", "I", AllChannels)
	s.Size = 0
	cube, err := PlanCube(t.Context(), []string{path}, uvdata.Selection{}, s, nil)
	if err != nil || cube.Grid.Width < 420 || cube.Grid.Width > 700 {
		t.Errorf("%+v, %v", cube, err)
	}
}

func TestACubeOfAMosaicHasTrueFluxes(t *testing.T) {
	source := lineSource(6, 9, 1, 0.5)
	file := &toyFile{freq: evenly(40e9, 1e7, 2), products: circularHands, sigma: 0.01, sources: []spectralSource{source}, gain: vlaGain(), pointings: []float64{-20, 20}}
	s := cleanSettings("hogbom", 64, sky.Arcsec)
	s.ChannelsOut, s.CommonBeam, s.Weight = AllChannels, true, "natural"
	c := mustCube(t, file.save(t), uvdata.Selection{Mosaic: true, UVRange: "<350m"}, s)
	for i, plane := range c.read("image-pb").Planes {
		within(t, "the corrected peak", source.in(plane), 1-0.5*float64(i), 0.01)
	}
}

func TestCubesThatTheDataCannotServeAreRefused(t *testing.T) {
	parallel := (&toyFile{freq: evenly(1.4e9, 1e6, 4), products: []uvdata.Product{uvdata.RR, uvdata.LL}, sigma: 1}).save(t)
	far := (&toyFile{freq: evenly(1.8e9, 1e6, 2), products: circularHands, sigma: 1}).save(t)
	flagged := (&toyFile{freq: evenly(1.4e9, 1e6, 2), products: circularHands, sigma: 1, flagged: []int{0, 1}}).save(t)
	topocentric := &toyFile{freq: evenly(1.4e9, 1e6, 2), products: circularHands, sigma: 1}
	other := topocentric.save(t)
	topocentric.layout.Windows[0].Frame = "TOPOCENT"
	for _, c := range []struct {
		want      string
		inputs    []string
		stokes    string
		planes    PlaneCount
		continuum string
	}{
		{"for Stokes Q, which needs RL and LR, or XX and YY, and holds only RR LL", []string{far, parallel}, "IQ", 1, ""},
		{"no usable Stokes U", []string{flagged}, "U", 1, ""},
		{"5 planes need as many channels, and 4", []string{parallel}, "I", 5, ""},
		{"scattered", []string{parallel, far}, "I", AllChannels, ""},
		{"in the frame LSRK and some in TOPOCENT", []string{parallel, other}, "I", 2, ""},
		{"needs 2 or more line-free channels", []string{parallel}, "I", 2, "0"},
		{"4 of window 0's 4 are listed", []string{parallel}, "I", 2, "0-3"},
		{"no channel 9", []string{parallel}, "I", 2, "0,9"},
		{"cannot skip", []string{far}, "IQV", 1, ""},
		{"not a list of Stokes", []string{far}, "RR", 1, ""},
	} {
		_, err := makeCube(t, c.inputs, uvdata.Selection{Continuum: uvdata.Continuum{Channels: c.continuum, Order: 1}}, cubeSettings("dirty", c.stokes, c.planes))
		if !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%v, want %q", err, c.want)
		}
	}
	for want, change := range map[string]func(*Settings){
		"join-channels needs":    func(s *Settings) { s.JoinChannels = true },
		"fit-spectral-pol needs": func(s *Settings) { s.FitSpectralPol = 2 },
		"no more than":           func(s *Settings) { s.JoinChannels, s.ChannelsOut, s.FitSpectralPol = true, 2, 3 },
		"one image of Stokes I":  func(s *Settings) { s.SaveSourceList, s.ChannelsOut = true, 2 },
		"common-beam is for":     func(s *Settings) { s.CommonBeam = true },
		"rest-frequency is for":  func(s *Settings) { s.RestFrequency = 1e9 },
		"PlanCube":               func(s *Settings) { s.Stokes = "Q" },
	} {
		s := cubeSettings("hogbom", "I", 1)
		change(&s)
		if _, err := Run(t.Context(), nil, s, nil); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%v, want %q", err, want)
		}
	}
}

func TestTopocentricVelocitiesAreTakenToTheLSRK(t *testing.T) {
	file := &toyFile{freq: evenly(1420e6, 1e6, 2), products: circularHands, sigma: 1}
	path, s := file.save(t), cubeSettings("dirty", "I", AllChannels)
	file.layout.Windows[0].Frame, file.layout.Windows[0].RestFrequency = sky.Topocentric, 1420e6
	if c := mustCube(t, path, uvdata.Selection{}, s); c.SpectralFrame != sky.Topocentric || !strings.Contains(fmt.Sprint(c.Warnings), "velocities are topocentric") {
		t.Errorf("with no site: %s, %q", c.SpectralFrame, c.Warnings)
	}
	file.layout.Stations[0].Position = [3]float64{-1601185, -5041977, 3554876}
	for frame, want := range map[string]float64{"": -6.749, sky.Topocentric: 0} { // by astropy's SpectralCoord
		within(t, "the velocity", *mustCube(t, path, uvdata.Selection{Frame: frame}, s).Planes[0].Velocity, want, 0.01)
	}
}

func TestQAndUAloneLeaveNoErrorMaps(t *testing.T) {
	path := (&toyFile{freq: evenly(1.4e9, 1e6, 2), products: circularHands, sigma: 1}).save(t)
	c := mustCube(t, path, uvdata.Selection{}, cubeSettings(DefaultSettings().Method, "QU", 1))
	if _, err := os.Stat(c.prefix + "-image-std.fits"); err == nil || !slices.ContainsFunc(c.Warnings, func(w string) bool { return strings.Contains(w, emptyModel) }) {
		t.Errorf("%v, %q", err, c.Warnings)
	}
}
