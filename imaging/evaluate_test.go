package imaging

import (
	"encoding/json"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/sky"
)

var testedMethods = []string{"ddrm", "hogbom", "multiscale", "l1", "iuwt"}

// blobSky is a Gaussian of peak 1, off the centre of 32² and cut to zero in its wings.
func blobSky(fwhm float64) *sky.Image {
	image := sky.NewImage(sky.Grid{Width: 32, Height: 32})
	for i := range image.Pix {
		if r := math.Hypot(float64(i%32-11), float64(i/32-19)) / fwhm; r < 1.3 {
			image.Pix[i] = float32(math.Exp2(-4 * r * r))
		}
	}
	return image
}

// maskedExperiment measures a half disc of modes, but not the zero frequency.
func maskedExperiment() Experiment {
	e := DefaultExperiment()
	e.Methods = testedMethods
	e.UVMask, e.Steps = sky.NewImage(sky.Grid{Width: 32, Height: 32}), []int{10}
	for i := range e.UVMask.Pix {
		if u, v := i%32-16, i/32-16; u*u+v*v < 100 && (v > 0 || v == 0 && u > 0) {
			e.UVMask.Pix[i] = 1
		}
	}
	return e
}

func mustEvaluate(t *testing.T, e Experiment, skies ...*sky.Image) *Evaluation {
	t.Helper()
	result, err := Evaluate(t.Context(), skies, e, nil)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := json.Marshal(result); err != nil {
		t.Fatal(err)
	}
	return result
}

func TestMaskedDataMatchTheDirectSum(t *testing.T) {
	e, point := maskedExperiment(), sky.NewImage(sky.Grid{Width: 32, Height: 32})
	point.Row(19)[11] = 1
	m, err := newMaskInstrument(e)
	if err != nil {
		t.Fatal(err)
	}
	defer m.close()
	viewOf := func(number int, noise float64) *dirtyView {
		data, _ := m.observe(t.Context(), point, number, noise)
		v, _ := data.view(t.Context(), "")
		return v
	}
	exact, modes := viewOf(0, 0).dirty, float64(clean.Flux(e.UVMask))
	for _, at := range [][2]int{{11, 19}, {13, 18}, {30, 2}} {
		sum := 0.0
		for i, v := range e.UVMask.Pix {
			sum += float64(v) * math.Cos(2*math.Pi*float64((i%32-16)*(at[0]-11)+(i/32-16)*(at[1]-19))/32)
		}
		within(t, "the dirty image", float64(exact.At(at[0], at[1])), sum/modes, 1e-5)
	}
	variance := 0.0
	for number := range 20 {
		v := viewOf(number, 0.1)
		rms, _ := clean.Measure(v.dirty.Plus(-1, exact))
		variance += rms * rms / (v.noise * v.noise) / 20
	}
	within(t, "the noise's variance over the stated one", variance, 1, 0.06)
}

func TestEveryMethodRecoversAMaskedSky(t *testing.T) {
	e := maskedExperiment()
	e.Noise, e.Told = []float64{0, 0.05}, []string{"true", "none"}
	rows := mustEvaluate(t, e, blobSky(4), sky.NewImage(e.UVMask.Grid)).Rows
	if len(rows) != 12 {
		t.Fatalf("there are %d rows", len(rows))
	}
	for i, exact := range rows[:6] {
		noisy := rows[6+i]
		if *exact.SNR.Value < 15 || *noisy.PSNR.Value >= *exact.PSNR.Value || noisy.Told != "none" && *noisy.SNR.Value < 12 {
			t.Errorf("%+v: SNR %.1f dB without noise, and %.1f dB with it", exact.Trial, *exact.SNR.Value, *noisy.SNR.Value)
		}
	}
	for _, row := range rows {
		if (row.Untuned == nil) != isDiffusion(row.Method) || row.Untuned != nil && !(*row.Untuned.SNR.Value > 1 && *row.Untuned.MSE.Value >= *row.MSE.Value) {
			t.Errorf("%+v: with its defaults it scores %+v", row.Trial, row.Untuned)
		}
	}
	if told, untold := *rows[6].PSNR.Value, *rows[7].PSNR.Value; told < untold+3 {
		t.Errorf("the sampler has %.1f dB when told the noise, and %.1f dB when not", told, untold)
	}
}

func TestEveryMethodRecoversASkyThroughAnArray(t *testing.T) {
	simulation, err := DefaultConfig().Simulation("vla-b")
	if err != nil {
		t.Fatal(err)
	}
	simulation.Channels, simulation.Integration = 1, 40*time.Minute
	e := PresetExperiment(simulation, DefaultSettings())
	e.Methods = testedMethods
	e.Noise, e.Steps, e.Samples, e.Weights, e.Told = []float64{0.01}, []int{6}, 2, []string{"uniform"}, []string{"true", "estimated", "none"}
	result := mustEvaluate(t, e, sky.NewImage(sky.Grid{Width: 32, Height: 32}), blobSky(7))
	if !slices.Equal(result.Skies, []int{1}) {
		t.Errorf("the skies are %v", result.Skies)
	}
	for _, row := range result.Rows {
		if row.Told != "none" && (*row.SNR.Value < 12 || *row.AbsoluteFluxError.Value > 0.3) {
			t.Errorf("%+v: SNR %.1f dB, flux error %.2f", row.Trial, *row.SNR.Value, *row.FluxError.Value)
		}
	}
	if c := result.Rows[0].Calibration; c.Pixels.Count < 30 || c.Pixels.Count > 500 || *c.Pixels.Coverage95.Value < 0.3 {
		t.Errorf("the source pixels score %+v", c.Pixels)
	}
	told := *result.Rows[0].SNR.Value
	within(t, "the SNR with the noise estimated", *result.Rows[1].SNR.Value, told, 0.5)
	if untold := *result.Rows[2].SNR.Value; untold > told-1 {
		t.Errorf("the sampler has %.1f dB when told the noise, and %.1f dB when not", told, untold)
	}
}

func TestScoresOfKnownErrors(t *testing.T) {
	truth := sky.NewImage(sky.Grid{Width: 10, Height: 10})
	truth.Pix[5] = 0.5
	var scores tally
	for _, value := range []float32{0.6, 0.2} { // MSEs of 1e-4 and 9e-4
		model := truth.Clone()
		model.Pix[5] = value
		scores.add(timedModel{model, time.Second}, truth)
	}
	row := scores.scores()
	within(t, "MSE", *row.MSE.Value, 5e-4, 1e-9)
	within(t, "its error", *row.MSE.Error, 4e-4, 1e-9)
	within(t, "PSNR", *row.PSNR.Value, 33.0103, 1e-3)
	within(t, "its error", *row.PSNR.Error, 3.4744, 1e-3)
	within(t, "the flux error", *row.FluxError.Value, -0.2, 1e-6)
	within(t, "its magnitude", *row.AbsoluteFluxError.Value, 0.4, 1e-6)
	blank, brightest := row.ByBrightness[0], row.ByBrightness[5]
	within(t, "the brightest pixels' bias", *brightest.Bias, -0.1, 1e-6)
	within(t, "their rms", *brightest.RMS, math.Sqrt(0.05), 1e-6)
	if blank.Pixels != 198 || *blank.RMS != 0 || brightest.Pixels != 2 || row.ByBrightness[3].RMS != nil {
		t.Errorf("the bins are %+v", row.ByBrightness)
	}
}

func TestFitIntoKeepsTheFlux(t *testing.T) {
	for _, side := range []int{17, 32, 45} {
		within(t, "the flux", float64(clean.Flux(FitInto(blobSky(5), side))), float64(clean.Flux(blobSky(5))), 1e-4)
	}
}
