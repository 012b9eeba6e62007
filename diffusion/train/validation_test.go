package train

import (
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/visage/visage/diffusion/skies"
	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/internal/device/cpu"
	_ "github.com/visage/visage/internal/testenv" // seeds the property tests
	"github.com/visage/visage/sky"
)

// distinct returns n images that differ from each other and from images().
func distinct(n int) []*sky.Image {
	var list []*sky.Image
	for i := range n {
		image := images()[0]
		image.Pix[20] = float32(1 + i)
		list = append(list, image)
	}
	return list
}

func TestValidationLeavesTheWeightsAlone(t *testing.T) {
	r := quick
	r.Batch, r.Steps = 128, 70 // past step 50 the moving average is not the weights
	r.Crop, r.Generated = 4, 0
	validated, plain := started(t, r), started(t, r)
	if err := Run(t.Context(), cpu.New(), validated, images(), Options{Validation: distinct(2)}); err != nil {
		t.Fatal(err)
	}
	stepper, err := newStepper(cpu.New(), plain)
	defer stepper.Free()
	if err != nil {
		t.Fatal(err)
	}
	for b := range batches(t.Context(), skies.New(images(), r.Generated, r.Seed), r, 0) {
		stepper.upload(b)
		stepper.learn()
	}
	if err := stepper.fetch(); err != nil {
		t.Fatal(err)
	}
	if len(validated.History) != 10 || !slices.Equal(validated.average, plain.average) {
		t.Errorf("with %d points of history, validation changed the weights", len(validated.History))
	}
}

func TestValidationLossIsTheDenoisersError(t *testing.T) {
	r := quick
	r.Batch, r.Steps = validationScenes, 0
	s, d := started(t, r), cpu.New()
	clear(s.weights) // the prior is the average
	if err := Run(t.Context(), d, s, images(), Options{Validation: distinct(2)}); err != nil {
		t.Fatal(err)
	}
	r.Seed = validationSeed
	b := newBatch(r)
	b.draw(skies.New(distinct(2), 0, validationSeed), r, 0)
	arena := &device.Arena{Device: d}
	defer arena.Free()
	noisy, mean := arena.Floats(len(b.clean)), arena.Floats(len(b.clean))
	d.Noise(noisy, arena.From(b.keys))
	for i, v := range b.clean {
		noisy.Host[i] += v
	}
	s.Model().Denoiser(arena, device.Shape{Batch: r.Batch, Height: r.Crop, Width: r.Crop}, mean, arena.Floats(len(b.clean)), noisy)()
	var want float64
	for i, v := range b.clean {
		e := math.Abs(float64(mean.Host[i] - v))
		want += min(e, 4) * (2*e - min(e, 4)) / float64(len(b.clean))
	}
	if got := s.History[0].Validation; !(math.Abs(got/want-1) < 1e-4) {
		t.Errorf("the validation loss is %g, want %g", got, want)
	}
}

func TestSplitKeepsEachImageOnOneSide(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		all := distinct(rapid.IntRange(2, 40).Draw(t, "images"))
		var s State
		s.Recipe.Seed, s.Validation.HoldOut = rapid.Uint64().Draw(t, "seed"), rapid.Float64Range(0.001, 0.999).Draw(t, "share")
		training, held, err := s.Split(all)
		if err != nil || len(training) == 0 || len(held) == 0 || math.Abs(float64(len(held))-s.Validation.HoldOut*float64(len(all))) >= 1 {
			t.Fatalf("%d to train on and %d held out: %v", len(training), len(held), err)
		}
		for i, image := range all {
			if slices.Contains(training, image) == slices.Contains(held, image) {
				t.Fatalf("image %d is on both sides or on neither", i)
			}
		}
	})
}

func TestTrainingImagesDoNotValidate(t *testing.T) {
	s := started(t, quick)
	if _, err := s.validationSource(distinct(3), distinct(2)); err != nil || s.Validation.Images != 1 {
		t.Errorf("%d images validate, want 1: %v", s.Validation.Images, err)
	}
	if _, err := s.validationSource(distinct(2), distinct(3)); err == nil || !strings.Contains(err.Error(), "also trained on") {
		t.Errorf("got %v", err)
	}
}
