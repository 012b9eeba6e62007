package imaging

import (
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/gridding"
	"github.com/visage/visage/sky"
)

const cleanName, cyclesName = "clean", "cycles"

// deconvolve is majorCycles, done once for all runs and shards of the job.
func (j *job) deconvolve(ctx context.Context, multiscale bool) (*clean.Result, gridding.Fit, error) {
	stored, err := j.recall(cleanName)
	if err != nil {
		return nil, gridding.Fit{}, err
	} else if stored != nil {
		return j.adopt(stored), stored.Fit, nil
	}
	restore := j.keepSubbandCycles()
	found, fit, err := j.majorCycles(ctx, multiscale)
	if restore(); err != nil || !j.keeper.isKeeping() {
		return found, fit, err
	}
	own := step{Cleaned: found, Fit: fit, Components: j.components}
	for b := range j.parts {
		own.Models, own.Residuals = append(own.Models, j.Spectra.Subbands[b].Model), append(own.Residuals, j.Spectra.Subbands[b].Residual)
	}
	if err := j.keep(cleanName, own); err != nil {
		return nil, fit, err
	}
	if !j.keeper.isShard() {
		_ = j.keeper.folder.Delete(path.Join(j.keeper.scope, cyclesName)) // they only take room
		return found, fit, nil
	}
	// Rounding sends CLEAN down other paths, so shards all go on from the result that came first.
	if stored, err = j.recall(cleanName); stored == nil {
		return found, fit, err
	}
	return j.adopt(stored), stored.Fit, nil
}

// adopt leaves the job as majorCycles did when it gave the stored result.
func (j *job) adopt(stored *step) *clean.Result {
	j.components = stored.Components
	j.keepSpectra(stored.Cleaned.Model, stored.Models, stored.Residuals)
	return stored.Cleaned
}

// keepSubbandCycles makes each sub-band store its major cycles, until restore is called.
func (j *job) keepSubbandCycles() (restore func()) {
	if j.keeper == nil || j.parts == nil {
		return func() {}
	}
	joined := j.joined()
	plain := slices.Clone(joined.parts)
	for b := range plain {
		joined.parts[b] = keptSubband{plain[b], j, b}
	}
	return func() { joined.parts = plain }
}

type keptSubband struct {
	operator
	job  *job
	band int
}

func (s keptSubband) Residual(ctx context.Context, model *sky.Image) (*sky.Image, gridding.Fit, error) {
	return s.job.keptResidual(ctx, s.operator, fmt.Sprintf("band-%d-", s.band), model)
}

// majorCycle returns a model's residual. Minor cycles are repeatable, so a run
// that resumes asks for the same models again, and finds their residuals stored.
func (j *job) majorCycle(ctx context.Context, model *sky.Image) (*sky.Image, gridding.Fit, error) {
	return j.keptResidual(ctx, j.operator, "", model)
}

func (j *job) keptResidual(ctx context.Context, o operator, label string, model *sky.Image) (*sky.Image, gridding.Fit, error) {
	k := j.keeper
	// Shards would each store the same cycles.
	if k == nil || k.isShard() || !k.isKeeping() && !k.folder.Has(path.Join(k.scope, cyclesName)) {
		return o.Residual(ctx, model)
	}
	name := path.Join(cyclesName, label+digest(model.Pix))
	if s, err := j.recall(name); err != nil {
		return nil, gridding.Fit{}, err
	} else if s != nil {
		return s.Image, s.Fit, nil
	}
	residual, fit, err := o.Residual(ctx, model)
	if err == nil {
		err = j.keep(name, step{Image: residual, Fit: fit})
	}
	return residual, fit, err
}
