package imaging

import (
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/visage/visage/diffusion/unet"
	"github.com/visage/visage/internal/atomicfile"
	"github.com/visage/visage/internal/testenv"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

func eachSampler(t *testing.T, test func(t *testing.T, method string)) {
	for _, method := range DiffusionMethods() {
		t.Run(method, func(t *testing.T) { test(t, method) })
	}
}

func samplerSettings(method string, size int, cell sky.Angle) Settings {
	s := cleanSettings(method, size, cell)
	s.Samples, s.Device = 2, "cpu"
	return s
}

func mustSample(t *testing.T, data *uvdata.Set, s Settings) *Result {
	t.Helper()
	result := mustImage(t, data, s)
	if result.Rejected != nil {
		t.Fatal(result.Warnings)
	}
	return result
}

func TestSamplingPutsFluxWhereItIs(t *testing.T) {
	eachSampler(t, func(t *testing.T, method string) {
		// The point lies between pixels, at 5000 times the noise.
		data := toyData(0.03, toySource{east: 20.4, north: 10.5, flux: 1}, toySource{east: -15, north: -22, flux: 0.2, fwhm: 10})
		result := mustSample(t, data, samplerSettings(method, 90, sky.Arcsec))
		baseline, sampled := result.Reconstructions[0], result.Final()
		if baseline.Method != "multiscale" || sampled.Method != method || len(result.Warnings) > 0 {
			t.Fatalf("ran %s and %s, with warnings %q", baseline.Method, sampled.Method, result.Warnings)
		}
		fluxNear := func(east, north, radius float64) (sum float64) {
			for i, v := range sampled.Model.Pix {
				if math.Hypot(float64(45-i%90)-east, float64(i/90-45)-north) < radius {
					sum += float64(v)
				}
			}
			return sum
		}
		within(t, "the point's flux", fluxNear(20.4, 10.5, 12), 1, 0.01)
		within(t, "the Gaussian's flux", fluxNear(-15, -22, 18), 0.2, 0.006)
		within(t, "the total flux", float64(sampled.Flux), 1.2, 0.015)
		within(t, "the residual over CLEAN's", sampled.ResidualRMS/baseline.ResidualRMS, 1, 0.2)
		on, off := valueAt(sampled.ImageStd, -15*sky.Arcsec, -22*sky.Arcsec), valueAt(sampled.ImageStd, -30*sky.Arcsec, 30*sky.Arcsec)
		if !(on > off && off >= 0) {
			t.Errorf("the error map is %g on the source and %g off it", on, off)
		}
	})
}

func TestSamplingInventsNothingInPureNoise(t *testing.T) {
	eachSampler(t, func(t *testing.T, method string) {
		result := mustSample(t, toyData(0.5), samplerSettings(method, 96, sky.Arcsec))
		noise := result.Reconstructions[0].ResidualRMS
		j := job{Result: result}
		if peak := float64(slices.Max(j.convolve(result.Final().Model).Pix)); !(peak < 2*noise) {
			t.Errorf("the model has a source of %.1fσ", peak/noise)
		}
		if peak := float64(slices.Max(result.Final().Image.Pix)); !(peak < 5*noise) {
			t.Errorf("the image has a peak of %.1fσ", peak/noise)
		}
	})
}

func TestSamplingFitsAPointOfExtremeContrast(t *testing.T) {
	eachSampler(t, func(t *testing.T, method string) {
		sampled := mustSample(t, toyData(0.003, toySource{east: 5.5, north: -7.3, flux: 1}), samplerSettings(method, 80, sky.Arcsec)).Final()
		within(t, "the flux", float64(sampled.Flux), 1, 0.003)
	})
}

func TestSamplingKeepsAbsorption(t *testing.T) {
	eachSampler(t, func(t *testing.T, method string) {
		sampled := absorbed(t, method, 0.005)
		if sampled.Method != method || !(valueAt(sampled.Image, -15*sky.Arcsec, -22*sky.Arcsec) < 0) {
			t.Errorf("a sky with a light hole is imaged by %s, or loses it", sampled.Method)
		}
	})
}

func TestHeavyAbsorptionSelectsDDRM(t *testing.T) {
	if sampled := absorbed(t, "ucos", 0.02); sampled.Method != "ddrm" {
		t.Errorf("a sky with a heavy hole is imaged by %s", sampled.Method)
	}
}

// absorbed images a source of 0.15 Jy beside a hole, and checks the fit.
func absorbed(t *testing.T, method string, hole float64) *Reconstruction {
	t.Helper()
	data := toyData(0.03, toySource{east: 20, north: 10, flux: 0.15, fwhm: 6}, toySource{east: -15, north: -22, flux: -hole, fwhm: 3})
	sampled := mustSample(t, data, samplerSettings(method, 90, sky.Arcsec)).Final()
	within(t, "the total flux", float64(sampled.Flux), 0.15-hole, 0.004)
	within(t, "χ²", sampled.ChiSquared, 1, 0.02)
	return sampled
}

func TestSamplingFollowsATaperOntoACoarseGrid(t *testing.T) {
	eachSampler(t, func(t *testing.T, method string) {
		s := samplerSettings(method, 48, 4*sky.Arcsec)
		s.Taper = RoundTaper(15 * sky.Arcsec)
		sampled := mustSample(t, toyData(0.03, toySource{east: 21, north: 10, flux: 0.15, fwhm: 5}), s).Final()
		within(t, "the total flux", float64(sampled.Flux), 0.15, 0.01)
	})
}

func TestAPoorImageIsNotTheAnswer(t *testing.T) {
	// This prior takes the sky to be bright everywhere. It is a denoiser, so it selects DDRM.
	prior := unet.File{Model: *unet.NewModel(unet.Architecture{Widths: []int{16}, Blocks: []int{1}}, 1)}
	copy(prior.Weights[len(prior.Weights)-16:], slices.Repeat([]float32{-30, 0, 50, 0}, 4))
	s, folder := samplerSettings("ucos", 64, sky.Arcsec), t.TempDir()
	s.Prior = filepath.Join(folder, "prior")
	if err := atomicfile.Write(s.Prior, false, prior.Write); err != nil {
		t.Fatal(err)
	}
	data := toyData(0.03, toySource{flux: 0.1})
	result := mustImage(t, data, s)
	if result.Final().Method != "multiscale" || result.Rejected == nil || result.Rejected.Method != "ddrm" || !strings.Contains(strings.Join(result.Warnings, ""), "dropped") {
		t.Fatalf("the answer is by %s, with warnings %q", result.Final().Method, result.Warnings)
	}
	if err := (Products{Data: data, Settings: s, Result: result}).Write(t.Context(), filepath.Join(folder, "a"), false); err != nil {
		t.Fatal(err)
	}
	if files, _ := filepath.Glob(filepath.Join(folder, "a-*")); len(files) < 5 || strings.Contains(strings.Join(files, " "), "-std") {
		t.Errorf("wrote %v, but CLEAN has five images and no error maps", files)
	}
}

func TestSamplingFollowsTheWTerm(t *testing.T) {
	eachSampler(t, func(t *testing.T, method string) {
		// The same uv with sixty times the depth: the w-phase is about 1 rad at the source.
		data, l, m := toyData(0.03), 75*float64(sky.Arcsec), 60*float64(sky.Arcsec)
		for r := range data.Bands[0].Rows {
			data.Bands[0].Rows[r].W *= 60
		}
		for _, band := range data.Bands {
			for i := range band.Vis {
				row := band.Rows[i/2]
				sin, cos := math.Sincos(2 * math.Pi * (row.U*l + row.V*m + row.W*(math.Sqrt(1-l*l-m*m)-1)) * band.Freq[i%2] / uvdata.SpeedOfLight)
				band.Vis[i] += complex64(complex(0.3*cos, 0.3*sin))
			}
		}
		result := mustSample(t, data, samplerSettings(method, 144, 1.25*sky.Arcsec))
		within(t, "the peak", valueAt(result.Final().Image, 75*sky.Arcsec, 60*sky.Arcsec), 0.3, 0.003)
		within(t, "χ²", result.Final().ChiSquared, 1, 0.02)
	})
}

func TestSamplingFitsRealDataLikeCLEAN(t *testing.T) {
	eachSampler(t, func(t *testing.T, method string) {
		data, err := uvdata.Load(t.Context(), testenv.Shared(t, "data/uvfits/3C273XC1.fits"), uvdata.Selection{}, nil)
		if err != nil {
			t.Fatal(err)
		}
		result := mustSample(t, data, samplerSettings(method, 0, 0))
		baseline, sampled := result.Reconstructions[0], result.Final()
		within(t, "the flux", float64(sampled.Flux), 33.7, 0.3)
		hotSpot := func(r *Reconstruction) float64 { return valueAt(r.Image, -14.4*sky.Arcsec, -15.6*sky.Arcsec) }
		within(t, "the hot spot over CLEAN's", hotSpot(sampled)/hotSpot(baseline), 1, 0.02)
		if ratio := sampled.ResidualRMS / baseline.ResidualRMS; !(ratio < 1.25) || hotSpot(sampled) < 1 {
			t.Errorf("the residual is %.2f times CLEAN's, and the hot spot %g Jy/beam", ratio, hotSpot(sampled))
		}
	})
}
