package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/visage/visage/diffusion/train"
	"github.com/visage/visage/diffusion/unet"
	"github.com/visage/visage/fits"
	"github.com/visage/visage/internal/atomicfile"
	"github.com/visage/visage/sky"
)

// cancelOn ends a context once the text has been written to it.
type cancelOn struct {
	text   string
	cancel func()
}

func (c cancelOn) Write(p []byte) (int, error) {
	if bytes.Contains(p, []byte(c.text)) {
		c.cancel()
	}
	return len(p), nil
}

func trainOnGalaxy(ctx context.Context, out io.Writer, prior string, flags ...string) error {
	root := newRootCommand()
	root.SetOut(out)
	root.SetArgs(append([]string{"train", "-q", "../../testdata/galaxy.fits.gz", "--device=cpu", "-o", prior}, flags...))
	return root.ExecuteContext(ctx)
}

// The history has points at steps 0, 8, 16 and 20.
var tinyRun = strings.Fields("--widths=16 --blocks=1 --crop=4 --batch=128 --steps=20 --generated=0")

// interruptedRun returns the name of a prior whose checkpoint is at step 11.
func interruptedRun(t *testing.T) string {
	t.Helper()
	prior := filepath.Join(t.TempDir(), "p.safetensors")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if err := trainOnGalaxy(ctx, cancelOn{"Step 11:", cancel}, prior, append([]string{"--checkpoint-every=0s"}, tinyRun...)...); !errors.Is(err, context.Canceled) {
		t.Fatalf("the interrupted run returned %v", err)
	}
	return prior
}

func finishedHistory(t *testing.T, prior string, flags ...string) []train.Point {
	t.Helper()
	if err := trainOnGalaxy(t.Context(), io.Discard, prior, flags...); err != nil {
		t.Fatal(err)
	}
	file, err := unet.ReadFile(prior)
	if err != nil {
		t.Fatal(err)
	}
	record, err := train.RecordOf(file)
	if err != nil {
		t.Fatal(err)
	}
	return record.History
}

func TestResumeKeepsTheHistory(t *testing.T) {
	whole := finishedHistory(t, filepath.Join(t.TempDir(), "p"), tinyRun...)
	resumed := finishedHistory(t, interruptedRun(t), "--resume")
	if len(whole) != 4 || len(resumed) != 4 {
		t.Fatalf("the history is %v unbroken and %v resumed", whole, resumed)
	}
	for i, want := range whole {
		if got := resumed[i]; got.Step != want.Step || math.Abs(got.Training-want.Training)+math.Abs(got.Validation-want.Validation) > 1e-5 {
			t.Errorf("the history has %v unbroken and %v resumed", want, got)
		}
	}
}

func TestCheckpointWithoutHistoryResumes(t *testing.T) {
	prior := interruptedRun(t)
	file, err := unet.ReadFile(prior + checkpointSuffix)
	if err != nil {
		t.Fatal(err)
	}
	var record map[string]any
	if err := json.Unmarshal([]byte(file.Notes["training"]), &record); err != nil {
		t.Fatal(err)
	}
	delete(record, "history")
	delete(record, "validation")
	note, err := json.Marshal(record)
	file.Notes["training"] = string(note)
	if err := errors.Join(err, atomicfile.Write(prior+checkpointSuffix, true, file.Write)); err != nil {
		t.Fatal(err)
	}
	if history := finishedHistory(t, prior, "--resume"); len(history) != 3 || history[0].Step != 11 {
		t.Errorf("the history is %v, want steps 11, 16 and 20", history)
	}
}

func TestResumeRefusesAnotherRecipe(t *testing.T) {
	prior := interruptedRun(t)
	other := filepath.Join(t.TempDir(), "other.fits")
	point := &sky.Image{Grid: sky.Grid{Width: 2, Height: 1}, Pix: []float32{0, 1}}
	if err := atomicfile.Write(other, false, func(w io.Writer) error { return fits.WriteImage(w, point, fits.Meta{}) }); err != nil {
		t.Fatal(err)
	}
	config := func(text string) string {
		path := filepath.Join(t.TempDir(), "mine.yaml")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return "--config=" + path
	}
	for _, c := range []struct{ flag, rate, want string }{
		{"--steps=30", "", "--steps is 30, but"},
		{"--resume", "0.01", "VISAGE_RATE is 0.01, but"},
		{config("train: {steps: 20000}"), "", "mine.yaml is 20000, but"}, // the default is no exception
		{config("preset: mine\npresets: {mine: {train: {widths: [32, 32]}}}"), "", "mine.yaml is 32,32, but"},
		{"--hold-out=0.5", "", "--hold-out is 0.5, but"},
		{"--validate=" + other, "", "validated on other scenes (generated skies)"},
	} {
		t.Setenv("VISAGE_RATE", c.rate)
		if err := trainOnGalaxy(t.Context(), io.Discard, prior, "--resume", c.flag); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s gave %v, want %q", c.flag, err, c.want)
		}
	}
	// What agrees, is overruled by a flag that agrees, or is not about training, passes.
	finishedHistory(t, prior, "--resume", "--batch=128", config("steps: 50\ntrain: {steps: 20, batch: 2}"))
}
