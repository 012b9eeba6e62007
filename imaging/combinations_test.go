package imaging

import (
	"errors"
	"math"
	"math/cmplx"
	"path/filepath"
	"slices"
	"testing"

	"github.com/visage/visage/diffusion/unet"
	"github.com/visage/visage/internal/atomicfile"
	"github.com/visage/visage/internal/memory"
	"github.com/visage/visage/internal/mosaictest"
	"github.com/visage/visage/internal/vlbitest"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// shiftedPoint returns a point of 1 Jy near the pointing, as read with a shift.
func shiftedPoint(t *testing.T, shift string) *uvdata.Set {
	t.Helper()
	file := &toyFile{freq: evenly(1.4e9, 1e8, 2), products: circularHands, sigma: 0.02, sources: []spectralSource{powerLawSource(9, 4, 0, 1, 0)}}
	data, err := uvdata.Load(t.Context(), file.save(t), uvdata.Selection{Shift: shift}, nil)
	if err != nil {
		t.Fatal(err)
	}
	for i := range data.Stations {
		data.Stations[i].Name = string(rune('A' + i))
	}
	return data
}

func TestAShiftToBlankSkyIsNoFaultOfThePhases(t *testing.T) {
	data, s := namedToyData(0.02, toySource{-891, 4, 1, 0}), cleanSettings("hogbom", 64, sky.Arcsec)
	s.Niter = 100
	east := float64(-900 * sky.Arcsec)
	for b := range data.Bands {
		data.Bands[b].Pointing = &uvdata.Field{Centre: data.Field.Centre.Offset(east, 0, math.Sqrt(1-east*east))}
		data.Windows[b].ChannelWidth = 5e7 // so that no look around the image reaches the source
	}
	if _, err := Run(t.Context(), data, s, nil); err != nil {
		t.Errorf("calibrated data: %v", err)
	}
	if _, err := Run(t.Context(), vlbitest.Errors{Phase: 10, Seed: 1}.Spoil(data), s, nil); !errors.Is(err, ErrIncoherent) {
		t.Errorf("scrambled phases: %v", err)
	}
}

func TestSelfcalMovesNoSourceIntoTheImage(t *testing.T) {
	s := cleanSettings("hogbom", 64, sky.Arcsec)
	s.Selfcal = true
	for name, data := range map[string]*uvdata.Set{"a shift": shiftedPoint(t, "900arcsec,0arcsec"), "a small size": namedToyData(0.05, toySource{200, -150, 1, 0})} {
		if result, err := Run(t.Context(), data, s, nil); err == nil {
			t.Errorf("%s gave %s in blank sky", name, result.Final().Flux)
		} else if !errors.Is(err, errSourceOutside) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestCalibratedDataKeepTheirPointing(t *testing.T) {
	s := cleanSettings("hogbom", 64, sky.Arcsec)
	s.Selfcal = true
	got, want := mustImage(t, shiftedPoint(t, "15arcsec,-10arcsec"), s).Calibration.Data, shiftedPoint(t, "")
	if got.Field.Centre != want.Field.Centre {
		t.Fatalf("the phase centre is %v, not %v", got.Field.Centre, want.Field.Centre)
	}
	for i, v := range want.Bands[0].Vis {
		if w := got.Bands[0].Vis[i]; cmplx.Abs(complex128(v-w)) > 0.1 {
			t.Fatalf("sample %d is %v, not %v", i, w, v)
		}
	}
	within(t, "w", got.Bands[0].Rows[100].W, want.Bands[0].Rows[100].W, 1e-6)
}

func TestSelfcalSaysWhenMemoryLeavesOnlyCLEAN(t *testing.T) {
	s := DefaultSettings()
	s.Device, s.Samples, s.Memory, s.Selfcal = "cpu", maxSamples, 120*memory.MB, true
	if result := mustImage(t, shiftedPoint(t, ""), s); result.Final().Method != "multiscale" || !warned(result, "too little memory") {
		t.Errorf("the image is by %s, with warnings %q", result.Final().Method, result.Warnings)
	}
}

func TestTrainingSeesTheWeightsThatImagingWill(t *testing.T) {
	// The floor takes weight from the short baselines, on which the source is bright.
	data, s := toyData(0.01, toySource{flux: 1, fwhm: 12}), samplerSettings("ucos", 64, sky.Arcsec)
	s.NoiseFloor, s.Steps = 0.05, 2
	observation, err := TrainingObservation(t.Context(), data, s, nil)
	if err != nil {
		t.Fatal(err)
	}
	prior, err := diffusionMethods["ucos"].load("")
	if err != nil {
		t.Fatal(err)
	}
	prior.Tie, s.Prior = unet.NewTie(observation.PSF), filepath.Join(t.TempDir(), "tied")
	if err := atomicfile.Write(s.Prior, false, prior.Write); err != nil {
		t.Fatal(err)
	}
	mustImage(t, data, s)
}

func TestACubeNamesTheMethodOfEachStokesParameter(t *testing.T) {
	source := spectralSource{9, 4, 0, func(int, float64) [4]float64 { return [4]float64{1, 0, 0, -0.2} }}
	path := (&toyFile{freq: evenly(1.4e9, 1e6, 2), products: circularHands, sigma: 0.5, sources: []spectralSource{source}}).save(t)
	image := mustCube(t, path, uvdata.Selection{}, cubeSettings("ucos", "IV", 1)).read("image")
	within(t, "I", source.in(image.Planes[0]), 1, 0.03)
	within(t, "V", source.in(image.Planes[1]), -0.2, 0.03)
	if !slices.Contains(image.History, "imaged by: ucos, multiscale") {
		t.Errorf("the history is %q", image.History)
	}
}

func TestUCoSFindsTheFluxesOfAJoinedMosaic(t *testing.T) {
	sources := []mosaictest.Source{{Jy: 1}, {Offset: mosaictest.Offset{East: 9, North: -6}, Jy: 0.6}}
	o, s := mosaictest.ALMA(sources...), samplerSettings("ucos", 64, sky.Arcsec/2)
	o.Noise, s.JoinChannels, s.ChannelsOut, s.Steps = 0.1, true, 3, 4
	r := mustSample(t, observe(t, o), s)
	for _, source := range sources {
		peak := valueAt(r.Response.Correct(r.Final().Image), sky.Angle(source.East)*sky.Arcsec, sky.Angle(source.North)*sky.Arcsec)
		within(t, "the corrected peak", peak, source.Jy, 0.01)
	}
}
