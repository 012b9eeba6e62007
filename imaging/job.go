package imaging

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/gridding"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// fewestCellsPerBeam is the sampling below which CLEAN cannot follow the PSF.
const fewestCellsPerBeam = 2

// job is what a method works on. The embedded Result has the grid, the beam,
// the dirty image and the PSF.
type job struct {
	*Result
	data     *uvdata.Set
	settings Settings
	progress sky.Progress

	coverage coverage
	mask     []bool          // by pixel: the user's, within a mosaic's edge; nil is everywhere
	operator operator        // with the imaging weights
	restorer *clean.Restorer // made by beamRestorer

	parts      []*job            // one for each sub-band, if they are joined
	components []clean.Component // of the latest CLEAN, if the settings want a list

	sky        *skyModel   // nil unless the array is sparse or self-calibrated
	start      *sky.Image  // unless nil, the model that CLEAN goes on from
	calibrator *calibrator // nil unless it is self-calibrated

	keeper *keeper // nil unless the job's steps are stored
}

func newJob(ctx context.Context, data *uvdata.Set, s Settings, progress sky.Progress) (*job, error) {
	j := &job{Result: &Result{}, data: data, settings: s, progress: progress}
	if err := j.chooseGrid(ctx); err != nil {
		return nil, err
	}
	if err := j.afford(0); err != nil {
		return nil, err
	}
	var err error
	if s.JoinChannels {
		err = j.joinSubbands(ctx)
	} else if err = j.makeDirty(ctx); err == nil {
		err = j.findResponse()
	}
	if err != nil {
		return nil, err
	}
	j.Beam = s.restoringBeam(j.FittedBeam)
	if cells := j.FittedBeam.Minor.In(j.Grid.Cell); cells < fewestCellsPerBeam && j.Grid.Cell > j.coverage.cell() {
		j.warn("the cell is too large for these baselines, so fluxes are unreliable: use %s or less, or a taper", j.coverage.cell())
	}
	if j.FittedBeam.Major.In(j.Grid.Cell) > float64(min(j.Grid.Width, j.Grid.Height))/2 {
		j.warn("the beam fills the image: use a larger size or cell")
	}
	return j, j.warnOfOutside(ctx)
}

// makeDirty plans the gridding, and makes the dirty image, the PSF and the beam.
func (j *job) makeDirty(ctx context.Context) error {
	const stage, steps = "gridding", 3
	s := j.settings
	weighting, err := s.weighting()
	if err != nil {
		return err
	}
	j.progress.Report(stage, 0, steps)
	if j.operator, err = newOperator(ctx, j.data, j.Grid, weighting, gridding.Options{Accuracy: s.Accuracy}, j.spare()); err != nil {
		return err
	}
	if err := j.afford(0); err != nil { // now that the plan is known
		return err
	}
	j.progress.Report(stage, 1, steps)
	if j.Dirty, err = j.operator.Dirty(ctx); err != nil {
		return err
	}
	j.progress.Report(stage, 2, steps)
	if j.PSF, err = j.operator.PSF(ctx); err != nil {
		return err
	}
	j.progress.Report(stage, steps, steps)
	if rms, _ := clean.Measure(j.Dirty); math.IsNaN(rms) || math.IsInf(rms, 0) {
		return errors.New("the dirty image overflows: flag the visibilities with absurd values")
	}
	j.FittedBeam = clean.FitBeam(j.PSF)
	j.Beam = j.FittedBeam
	return nil
}

// radius is the direction cosine of the image's edge.
func (j *job) radius() float64 {
	return min(1, float64(max(j.Grid.Width, j.Grid.Height))*float64(j.Grid.Cell)/2)
}

// wPhase is the w-term's largest phase at that radius, in radians. It says how
// far the PSF changes across the image, so for a mosaic it is at least 1,
// as it is while each model has gains of its own.
func (j *job) wPhase() float64 {
	phase := math.Pi * j.coverage.deepest * j.radius() * j.radius()
	if _, ok := j.operator.(manyPointings); ok || j.Response.ofMosaic() || j.ownsGains() {
		return max(1, phase)
	}
	return phase
}

func (j *job) warn(format string, args ...any) {
	j.Warnings = append(j.Warnings, fmt.Sprintf(format, args...))
}

// convolve turns a model in Jy/pixel into a new image in Jy/beam.
func (j *job) convolve(model *sky.Image) *sky.Image { return j.beamRestorer().Convolve(model) }

func (j *job) beamRestorer() *clean.Restorer {
	if j.restorer == nil {
		j.restorer = clean.NewRestorer(j.Grid, j.Beam)
	}
	return j.restorer
}

// reconstruct takes the residual of a model from the visibilities, restores
// it, measures it, and adds it to the result. The first call sets NoiseScales.
func (j *job) reconstruct(ctx context.Context, name string, model *sky.Image, started time.Time) (*Reconstruction, error) {
	residual, fit, err := j.operator.Residual(ctx, model)
	if err != nil {
		return nil, err
	}
	return j.add(name, model, residual, fit, started), nil
}

// add is reconstruct for a model whose residual is known.
func (j *job) add(name string, model, residual *sky.Image, fit gridding.Fit, started time.Time) *Reconstruction {
	if j.NoiseScales == nil {
		j.NoiseScales = noiseScales(fit)
	}
	r := &Reconstruction{
		Method: name, Model: model, Residual: residual, Image: j.beamRestorer().Restore(model, residual),
		Flux: clean.Flux(model), ChiSquared: scaledChiSquared(fit, j.NoiseScales),
	}
	r.ResidualRMS, r.ResidualPeak = clean.Measure(residual)
	r.ResidualRMS /= math.Sqrt(j.Response.filled())
	r.Elapsed = time.Since(started)
	j.Reconstructions = append(j.Reconstructions, r)
	return r
}
