package train

import (
	"bytes"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/visage/visage/diffusion"
	"github.com/visage/visage/diffusion/unet"
	"github.com/visage/visage/internal/device/cpu"
	"github.com/visage/visage/sky"
)

func quickConditional(steps int) Recipe {
	r := quick
	r.Conditional, r.Batch, r.Steps = true, 4, steps
	return r
}

// oneCoverage is an observation for scenes of the quick recipe.
func oneCoverage(seed uint64) *Observation {
	o := randomObserver(rand.New(rand.NewPCG(seed, 0)), quick.Crop)
	return &Observation{PSF: o.kernel, PeakOverNoise: 30, Noise: func(uint64) (*sky.Image, error) {
		pix, err := o.noise()
		return &sky.Image{Grid: sky.Grid{Width: quick.Crop, Height: quick.Crop}, Pix: pix}, err
	}}
}

func TestRandomNoiseHasTheCovarianceOfH(t *testing.T) {
	const side, draws = 16, 600
	for seed := range uint64(4) {
		o := randomObserver(rand.New(rand.NewPCG(seed, 0)), side)
		var sums [4]float64
		for range draws {
			noise, _ := o.noise()
			for lag := range sums {
				sums[lag] += float64(noise[5*side+5]*noise[(5+lag)*side+5+2*lag]) / draws
			}
		}
		for lag, got := range sums {
			if want := float64(o.kernel.At(side+2*lag, side+lag)); math.Abs(got-want) > 4*math.Sqrt(2.0/draws) {
				t.Errorf("coverage %d, lag %d: a covariance of %.2f, want %.2f", seed, lag, got, want)
			}
		}
	}
}

// validationErrors trains a conditional network from a built-in prior.
func validationErrors(t *testing.T, load func(string) (*unet.File, error), r Recipe, only *Observation) (first, last float64) {
	t.Helper()
	prior, err := load(diffusion.BuiltIn)
	if err != nil {
		t.Fatal(err)
	}
	s, err := Start(r, prior)
	if err == nil {
		err = Run(t.Context(), cpu.New(), s, images(), Options{For: only})
	}
	if err != nil {
		t.Fatal(err)
	}
	return s.History[0].Validation, s.History[len(s.History)-1].Validation
}

func TestTrainingForOneCoverageLowersTheError(t *testing.T) {
	r := quickConditional(40)
	r.Rate = 5e-4
	if first, last := validationErrors(t, diffusion.LoadPrior, r, oneCoverage(1)); !(last < 0.85*first) {
		t.Errorf("the error went from %.3f to %.3f", first, last)
	}
}

// This fails if the episodes no longer show a network what the built-in one learnt from.
func TestTheBuiltInNetworkSolvesEpisodes(t *testing.T) {
	r := quickConditional(0)
	r.Crop, r.Batch = 32, examinedScenes
	trained, _ := validationErrors(t, diffusion.LoadConditional, r, nil)
	if untrained, _ := validationErrors(t, diffusion.LoadPrior, r, nil); !(trained < 0.6*untrained) {
		t.Errorf("the error is %.3f, and %.3f for a denoiser", trained, untrained)
	}
}

func TestADenoiserBecomesConditionalUnchanged(t *testing.T) {
	denoiser := unet.NewModel(quick.architecture(), 1)
	weights := slices.DeleteFunc(denoiser.AsConditional().Weights, func(v float32) bool { return v == 0 })
	if !slices.Equal(weights, slices.DeleteFunc(denoiser.Weights, func(v float32) bool { return v == 0 })) {
		t.Error("the weights that are not zero differ")
	}
}

func TestAResumedRunKeepsItsCoverage(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var saved bytes.Buffer
	err := Run(ctx, cpu.New(), started(t, quickConditional(4)), images(), Options{
		For: oneCoverage(1), Interval: math.MaxInt64,
		Checkpoint: func(s *State) error { return s.WriteCheckpoint(&saved) },
		Progress:   func(string, int, int) { cancel() },
	})
	if !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	for want, only := range map[string]*Observation{"<nil>": oneCoverage(1), "another coverage": oneCoverage(2), "repeat that run's --for": nil} {
		file, err := unet.Decode(saved.Bytes())
		if err != nil {
			t.Fatal(err)
		}
		s, err := Resume(file)
		if err == nil {
			err = Run(t.Context(), cpu.New(), s, images(), Options{For: only})
		}
		if (err == nil) != (want == "<nil>") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
