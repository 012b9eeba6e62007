package diffusion

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/visage/visage/diffusion/unet"
	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/internal/device/cpu"
	"github.com/visage/visage/sky"
)

func builtInUCoS() UCoS {
	return UCoS{Prior: &must(LoadConditional(BuiltIn)).Model, Device: cpu.New(), Steps: 20, Schedule: Geometric, Seed: 1}
}

func drawPosterior(t *testing.T, s UCoS, data Data, n int) (mean *sky.Image, samples []*sky.Image) {
	t.Helper()
	mean, err := s.Sample(t.Context(), data, n, func(sample *sky.Image) { samples = append(samples, sample) })
	if err != nil || len(samples) != n {
		t.Fatalf("got %d of %d samples: %v", len(samples), n, err)
	}
	return mean, samples
}

func TestUCoSFindsTheSkyAndKnowsItsError(t *testing.T) {
	truth, data := double(0.01)
	mean, samples := drawPosterior(t, builtInUCoS(), data, 4)
	var spread float64
	for _, sample := range samples {
		spread += psnr(sample, mean) / 4
	}
	if score := psnr(mean, truth); !(score > 48 && spread > score-6 && spread < score+6) {
		t.Errorf("the mean is %.1f dB from the truth, and the samples %.1f dB from the mean", score, spread)
	}
}

func TestASampleDependsOnItsNumberAlone(t *testing.T) {
	_, data := double(0.02)
	s := builtInUCoS()
	s.Steps = 6
	_, all := drawPosterior(t, s, data, 3)
	s.First = 2
	_, last := drawPosterior(t, s, data, 1)
	if same, other := psnr(last[0], all[2]), psnr(last[0], all[1]); !(same > 90 && other < 70) {
		t.Errorf("sample 2 alone is %.0f dB from itself in a batch, and %.0f dB from sample 1", same, other)
	}
}

// counting is a device that counts the convolutions of its filters.
type counting struct {
	device.Device
	calls *int
}

type countedFilter struct {
	device.Filter
	calls *int
}

func (d counting) NewFilter(s device.Shape, spectrum device.Spectrum) (device.Filter, error) {
	f, err := d.Device.NewFilter(s, spectrum)
	return countedFilter{f, d.calls}, err
}

func (f countedFilter) Apply(dst, src, scale, add device.Buffer) {
	*f.calls++
	f.Filter.Apply(dst, src, scale, add)
}

func TestThePublishedFormNeverAppliesTheOperator(t *testing.T) {
	_, gridded := double(0.02)
	dirty, psf := gridded.project()
	operatorCalls := func(tie *unet.Tie) (calls int) {
		s := builtInUCoS()
		s.Steps, s.Prior.Tie, s.Device = 6, tie, counting{s.Device, &calls}
		data := &Visibilities{PSF: psf, Noise: 0.02, Start: sky.NewImage(dirty.Grid), Residual: dirty, Dirty: dirty}
		data.Refresh = func(context.Context, *sky.Image) (*sky.Image, error) {
			calls++
			return dirty, nil
		}
		if _, samples := drawPosterior(t, s, data, 2); slices.Equal(samples[0].Pix, samples[1].Pix) {
			t.Error("the samples are alike")
		}
		return calls
	}
	if published, general := operatorCalls(unet.NewTie(psf)), operatorCalls(nil); published != 0 || general == 0 {
		t.Errorf("%d calls of the operator as published, and %d by the general network", published, general)
	}
}

func TestAPriorForAnotherUseIsRefused(t *testing.T) {
	_, data := double(0.02)
	_, psf := data.project()
	psf.Row(psf.Height / 2)[psf.Width/2+1] *= 0.5
	tied, denoiser := builtInUCoS(), UCoS(builtInSampler(4))
	tied.Prior.Tie = unet.NewTie(psf)
	for want, s := range map[string]UCoS{"another coverage": tied, "DDRM alone": denoiser} {
		if _, err := s.Sample(t.Context(), data, 1, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if err := Sampler(builtInUCoS()).Sample(t.Context(), data, 1, nil); err == nil || !strings.Contains(err.Error(), "UCoS alone") {
		t.Errorf("DDRM with a conditional network: %v", err)
	}
}

func TestTheSearchStopsOnceItHasSettled(t *testing.T) {
	_, data := double(0.02)
	s, stages := builtInUCoS(), 0
	if _, err := s.findCentre(t.Context(), must(data.problem()), func(int) { stages++ }); err != nil || stages <= averaged || stages > 30 {
		t.Errorf("an easy sky took %d stages: %v", stages, err)
	}
}

func TestAnUnsettledMeanHasWiderErrors(t *testing.T) {
	_, data := double(0.002)
	drift := func(steps int) float64 {
		s := builtInUCoS()
		s.Steps = steps
		return must(s.findCentre(t.Context(), must(data.problem()), func(int) {})).drift.Peak()
	}
	if short, long := drift(4), drift(20); !(short > 3*long) {
		t.Errorf("the drift is %g after a short search, and %g after a long one", short, long)
	}
}

func TestUCoSLowersANoiseThatWasEmission(t *testing.T) {
	truth, gridded := double(0.002)
	dirty, psf := gridded.project()
	data := &Visibilities{PSF: psf, Noise: 0.05, Start: sky.NewImage(dirty.Grid), Residual: dirty}
	told, _ := drawPosterior(t, builtInUCoS(), data, 1)
	data.NoiseOf = func(residual *sky.Image) float64 { return max(0.002, residual.Peak()/4) }
	lowered, _ := drawPosterior(t, builtInUCoS(), data, 1)
	if before, after := psnr(told, truth), psnr(lowered, truth); !(after > before+6) {
		t.Errorf("the mean is %.1f dB from the truth with too high a noise, and %.1f dB once that is lowered", before, after)
	}
}
