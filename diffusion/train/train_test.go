package train

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/visage/visage/diffusion/unet"
	"github.com/visage/visage/internal/device/cpu"
	"github.com/visage/visage/sky"
)

var quick = Recipe{Widths: []int{16, 16}, Blocks: []int{1, 1}, Steps: 12, Batch: 3, Crop: 16, Rate: 2e-3, Generated: 0.5, Seed: 4}

func images() []*sky.Image {
	image := sky.NewImage(sky.Grid{Width: 8, Height: 8})
	copy(image.Row(4), []float32{0, 1, 3, 9, 3, 1})
	return []*sky.Image{image}
}

func started(t *testing.T, r Recipe) *State {
	t.Helper()
	s, err := Start(r, nil)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestTrainingBeatsTheUntrainedNetwork(t *testing.T) {
	// With the same seed both runs see the same scenes; the first learns nothing.
	loss := func(rate float64) float64 {
		r := quick
		r.Steps, r.Batch, r.Rate = 150, 4, rate
		s := started(t, r)
		if err := Run(t.Context(), cpu.New(), s, images(), Options{}); err != nil {
			t.Fatal(err)
		}
		return s.Loss
	}
	if untrained, trained := loss(1e-12), loss(3e-3); !(trained < 0.8*untrained) {
		t.Errorf("the loss is %g trained and %g untrained", trained, untrained)
	}
}

func TestResumedRunEqualsAnUnbrokenOne(t *testing.T) {
	whole := started(t, quick)
	if err := Run(t.Context(), cpu.New(), whole, images(), Options{}); err != nil {
		t.Fatal(err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	var saved bytes.Buffer
	err := Run(ctx, cpu.New(), started(t, quick), images(), Options{
		Interval:   math.MaxInt64,
		Checkpoint: func(s *State) error { return s.WriteCheckpoint(&saved) },
		Progress: func(_ string, done, _ int) {
			if done == 5 {
				cancel()
			}
		},
	})
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("the stopped run returned %v", err)
	}
	file, err := unet.Decode(saved.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	resumed, err := Resume(file)
	if err != nil || resumed.Step != 5 {
		t.Fatalf("resumed at step %d: %v", resumed.Step, err)
	}

	other := images()
	other[0].Pix[0] = 1
	if err := Run(t.Context(), cpu.New(), resumed, other, Options{}); err == nil || !strings.Contains(err.Error(), "other images") {
		t.Errorf("resuming on other images gave %v", err)
	}
	if err := Run(t.Context(), cpu.New(), resumed, images(), Options{}); err != nil {
		t.Fatal(err)
	}
	for i, w := range whole.average {
		if math.Abs(float64(w-resumed.average[i])) > 1e-6 {
			t.Fatalf("weight %d is %g unbroken and %g resumed", i, w, resumed.average[i])
		}
	}
}

func TestBlankImagesAreRefused(t *testing.T) {
	blank := []*sky.Image{sky.NewImage(sky.Grid{Width: 8, Height: 8})}
	if err := Run(t.Context(), cpu.New(), started(t, quick), blank, Options{}); err == nil || !strings.Contains(err.Error(), "positive pixel") {
		t.Errorf("got %v", err)
	}
}

func ExampleRun() {
	recipe := Recipe{Widths: []int{16}, Blocks: []int{1}, Steps: 2, Batch: 2, Crop: 16, Rate: 1e-3, Generated: 1}
	state, err := Start(recipe, nil)
	if err == nil {
		err = Run(context.Background(), cpu.New(), state, nil, Options{})
	}
	fmt.Println(state.Step, "steps;", err)
	// Output: 2 steps; <nil>
}
