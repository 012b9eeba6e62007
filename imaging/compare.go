package imaging

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/visage/visage/gridding"
	"github.com/visage/visage/imaging/metrics"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

const maxSplits = 100

// Contest says what Compare compares.
type Contest struct {
	Methods []string // values of Settings.Method, other than "dirty"
	// Splits is how many times each method runs again without a random fifth of
	// the baselines, to be judged on those. Settings.Seed picks them.
	Splits int
	Truth  *Truth // may be nil
}

// DefaultContest is both CLEANs and the diffusion methods, with one split.
func DefaultContest() Contest {
	return Contest{Methods: append([]string{"hogbom", "multiscale"}, DiffusionMethods()...), Splits: 1}
}

// ComparableMethods lists the methods that a Contest may name.
func ComparableMethods() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(methods)), func(name string) bool { return name == "dirty" })
}

// Validate names the first thing that is wrong with the contest.
func (c Contest) Validate() error {
	known := ComparableMethods()
	if len(c.Methods) == 0 {
		return fmt.Errorf("methods is empty: choose among %s", strings.Join(known, ", "))
	}
	for i, name := range c.Methods {
		if !slices.Contains(known, name) {
			return fmt.Errorf("methods: %q is not one of %s", name, strings.Join(known, ", "))
		}
		if slices.Contains(c.Methods[:i], name) {
			return fmt.Errorf("methods: %s is named twice", name)
		}
	}
	if c.Splits < 0 || c.Splits > maxSplits {
		return fmt.Errorf("splits is %d, but must be from 0 to %d", c.Splits, maxSplits)
	}
	return nil
}

// Comparison is several methods' images of one data set, on one grid.
type Comparison struct {
	// Result has the grid, the beam, the dirty image and the warnings. Its one
	// reconstruction is the yardstick that gave the NoiseScales of every χ²:
	// multi-scale CLEAN's if that ran, and otherwise the first method's.
	Result
	Entries []*Entry   // in the order of Contest.Methods
	Truth   *sky.Image // on the grid, in Jy/pixel; nil if none was given
	// RestoredTruth is Truth convolved with the restoring beam.
	RestoredTruth *sky.Image
}

// Entry is one method's part in a Comparison. Its images are those that Run
// gives on that grid, less the samples, and its time includes a CLEAN that it starts from.
type Entry struct {
	Reconstruction
	// Rejected marks an image that fits the data so poorly that Run would not
	// give it as the answer.
	Rejected  bool
	Whiteness float64   // of the naturally weighted residual: see metrics.Noise
	HeldOut   []HeldOut // for each split
	// ModelErrors compares the model with the truth, and ImageErrors the image
	// with the restored truth. They are zero without a truth.
	ModelErrors, ImageErrors ImageErrors
	FluxError                float64 // as a share of the truth's flux
}

// HeldOut is the verdict on a model of the baselines that it was not fitted to.
type HeldOut struct {
	ChiSquared float64 `json:"chi_squared"`
	Rejected   bool    `json:"rejected"` // as Entry.Rejected, for this model
}

// Compare runs several methods on data, which it does not change. It ignores s.Method.
func Compare(ctx context.Context, data *uvdata.Set, s Settings, contest Contest, progress sky.Progress) (*Comparison, error) {
	if err := cmp.Or(s.Validate(), contest.Validate()); err != nil {
		return nil, err
	}
	if s.IsCube() || s.dividesBand() {
		return nil, errors.New("methods are compared on one image of Stokes I: leave stokes and channels-out at their defaults")
	}
	if s.Selfcal {
		return nil, errors.New("methods are compared on the same gains: run visage image --selfcal first, and compare on its calibrated.uvfits")
	}
	s.Method, s.holdsOut = contest.Hungriest(), contest.Splits > 0
	p, err := prepare(data, s)
	if err != nil {
		return nil, err
	}
	j, truth, err := newContestJob(ctx, p.data, s, contest.Truth, progress)
	if err == nil {
		err = j.vet(ctx, p)
	}
	if err != nil {
		return nil, err
	}
	c := &Comparison{Truth: truth}
	if c.Entries, err = j.enter(ctx, contest.Methods); err != nil {
		return nil, err
	}
	if err := j.measureResiduals(ctx, c.Entries); err != nil {
		return nil, err
	}
	if err := j.crossValidate(ctx, contest, c.Entries); err != nil {
		return nil, err
	}
	if truth != nil {
		if err := j.scoreAgainstTruth(ctx, c); err != nil {
			return nil, err
		}
	}
	c.Result = *j.Result
	return c, nil
}

// enter runs each method as if it were alone, and leaves the yardstick in the job's result.
func (j *job) enter(ctx context.Context, names []string) ([]*Entry, error) {
	// Diffusion methods go first, since their baseline saves a run of CLEAN.
	ordinary := func(name string) bool { return !isDiffusion(name) }
	order := slices.Concat(slices.DeleteFunc(slices.Clone(names), ordinary), names)
	start, entries := *j.Result, map[string]*Entry{}
	for _, name := range order {
		if entries[name] != nil {
			continue
		}
		alone, result := *j, start
		alone.Result, alone.settings.Method, result.Warnings = &result, name, nil
		alone.settings.Prior = j.settings.priorFor(name, names)
		if err := methods[name](ctx, &alone); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if result.Rejected == nil && result.Final().Method != name {
			return nil, fmt.Errorf("%s does not fit in memory: use a smaller size, or leave it out of the methods", name)
		}
		j.noteRun(&result, entries)
		if first := result.Reconstructions[0]; j.Final() == nil || first.Method == "multiscale" {
			j.Reconstructions = []*Reconstruction{first}
		}
	}
	ordered := make([]*Entry, len(names))
	for i, name := range names {
		ordered[i] = entries[name]
	}
	return ordered, nil
}

// noteRun makes an entry of each reconstruction of one method's run, and passes on its warnings.
func (j *job) noteRun(run *Result, entries map[string]*Entry) {
	all := run.Reconstructions
	if run.Rejected != nil {
		all = append(slices.Clip(all), run.Rejected)
		j.warn("%s: its image is rejected, as its residual is %.1f times CLEAN's: do not trust its sources, and %s",
			run.Rejected.Method, run.Rejected.ResidualRMS/all[0].ResidualRMS, j.settings.poorFitAdvice())
	}
	var elapsed time.Duration
	for _, r := range all {
		elapsed += r.Elapsed
		entries[r.Method] = &Entry{Reconstruction: *r, Rejected: r == run.Rejected}
		entries[r.Method].Elapsed, entries[r.Method].Samples = elapsed, nil
	}
	for _, warning := range run.Warnings {
		// Diffusion methods share their baseline's warnings.
		if text := all[0].Method + ": " + warning; !slices.Contains(j.Warnings, text) {
			j.warn("%s", text)
		}
	}
}

// measureResiduals sets the noise scales from the yardstick, and with them each entry's whiteness and χ².
func (j *job) measureResiduals(ctx context.Context, entries []*Entry) error {
	yardstick, err := j.operator.Fit(ctx, j.Final().Model)
	if err != nil {
		return err
	}
	if !j.Confined {
		j.NoiseScales = noiseScales(yardstick)
	}
	natural, err := j.operator.Reweighted(gridding.Weighting{BandScale: j.NoiseScales})
	if err != nil {
		return err
	}
	psf, err := natural.DoubledPSF(ctx)
	if err != nil {
		return err
	}
	noise := metrics.NewNoise(j.Grid, psf)
	for i, entry := range entries {
		j.progress.Report("measuring", i, len(entries))
		residual, fit, err := natural.Residual(ctx, entry.Model)
		if err != nil {
			return err
		}
		entry.ChiSquared, entry.Whiteness = scaledChiSquared(fit, j.NoiseScales), noise.Whiteness(residual)
	}
	j.progress.Report("measuring", len(entries), len(entries))
	return nil
}

// crossValidate runs the methods again on each split of the baselines.
func (j *job) crossValidate(ctx context.Context, contest Contest, entries []*Entry) error {
	s := j.settings
	s.cube.grid = j.Grid // which a mask may have made oblong
	for split := range contest.Splits {
		kept, heldOut, err := HoldOut(j.data, s.Seed+uint64(split))
		if err != nil {
			j.warn("there is no held-out χ²: %v; a table needs columns of stations for it", err)
			return nil
		}
		part, err := newJob(ctx, kept, s, func(stage string, done, total int) {
			j.progress.Report(fmt.Sprintf("split %d: %s", split+1, stage), done, total)
		})
		if err != nil {
			return fmt.Errorf("with baselines held out: %w", err)
		}
		if j.Confined {
			part.mask, part.NoiseScales = j.mask, j.NoiseScales
		}
		refitted, err := part.enter(ctx, contest.Methods)
		if err != nil {
			return fmt.Errorf("with baselines held out: %w", err)
		}
		for i, entry := range refitted {
			chiSquared, err := ChiSquared(ctx, heldOut, part.Response.intrinsic(entry.Model), j.NoiseScales)
			if err != nil {
				return err
			}
			entries[i].HeldOut = append(entries[i].HeldOut, HeldOut{chiSquared, entry.Rejected})
		}
	}
	return nil
}

// HeldOutChiSquared is the mean over the splits, or NaN if there are none.
func (e *Entry) HeldOutChiSquared() float64 {
	var sum float64
	for _, split := range e.HeldOut {
		sum += split.ChiSquared
	}
	return sum / float64(len(e.HeldOut))
}
