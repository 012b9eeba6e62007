package imaging

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/fits"
	"github.com/visage/visage/internal/parts"
	"github.com/visage/visage/sky"
)

// releasedParts opens a copy of a job in testdata/parts-1. Those are format 1 as
// released, of the galaxy on 16 × 16 cells of 16″: never make them again.
func releasedParts(t *testing.T, name string) (p *Parts, prefix string) {
	folder := t.TempDir()
	if err := os.CopyFS(folder, os.DirFS("testdata/parts-1")); err != nil {
		t.Fatal(err)
	}
	prefix = filepath.Join(folder, name)
	stored, err := ReadStoredJob(prefix)
	if err != nil {
		t.Fatal(err)
	}
	delete(stored.manifest.Facts, "input 1") // a checkout changes the file's time
	if difference := stored.choices().Difference(stored.manifest.Facts, defaultFacts()); difference != "" {
		t.Fatal(difference)
	}
	return &Parts{Order: stored.Order, folder: parts.Reopen(partsPath(prefix), stored.manifest), resumed: true}, prefix
}

func isGalaxy(model *sky.Image) bool { return math.Abs(float64(clean.Flux(model))/1.63-1) < 0.1 }

func TestReleasedSamplesStillOpen(t *testing.T) {
	p, _ := releasedParts(t, "samples")
	j, err := newJob(t.Context(), newKeptJob(t).data, p.Order.Settings, nil)
	if err != nil {
		t.Fatal(err)
	}
	err = j.runKeeping(t.Context(), func(ctx context.Context, j *job) error {
		j.operator = &mortal{operator: j.operator} // so no major cycle can run
		cleaned, fit, err := j.deconvolve(ctx, true)
		if err != nil {
			return err
		}
		if !isGalaxy(cleaned.Model) || cleaned.Residual.Peak() <= 0 || cleaned.Components == 0 || cleaned.MajorCycles == 0 ||
			cleaned.Stop == "" || fit.Reduced() == 0 || fit.Bands[0].Samples != 16848 {
			t.Errorf("CLEAN's result is %+v, with the fit %+v", cleaned, fit)
		}
		sample, err := j.recall(sampleName(1))
		if err == nil && (sample == nil || !isGalaxy(sample.Image) || sample.Network == "") {
			t.Errorf("the sample is %+v", sample)
		}
		return err
	}, p, time.Now())
	if err != nil {
		t.Fatal(err)
	}
}

func TestReleasedPlanesStillOpen(t *testing.T) {
	p, prefix := releasedParts(t, "planes")
	cube, folder, err := p.Cube(t.Context(), nil) // its input is not there, so it can make no plane
	if err == nil {
		_, err = cube.Assemble(t.Context(), folder, prefix, false)
	}
	if err != nil {
		t.Fatal(err)
	}
	model, err := fits.ReadImage(prefix + "-model.fits")
	if err != nil || len(model.Planes) != 2 || !isGalaxy(model.Planes[1]) || math.Abs(model.Centre.Dec.In(sky.Degree)-40) > 1e-9 {
		t.Errorf("%v: %+v", err, model)
	}
}
