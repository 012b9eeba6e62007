package imaging

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/fits"
	"github.com/visage/visage/imaging/metrics"
	"github.com/visage/visage/imaging/simulate"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

const (
	// The image takes the truth's cell if that is within this factor of the automatic one.
	similarCell = 2
	// More than this share of the truth's flux outside the image earns a warning,
	fluxOutside = 0.01
	// as does a truth whose χ² is this many times the yardstick's.
	wrongTruth = 2
)

// Truth is the sky behind some data. If its Centre is zero, it lies at their phase centre.
type Truth simulate.Sky

// NewTruth reads a sky as the simulator does. A cell above zero takes the place
// of the image's coordinates, for a sky that was observed at another place or scale.
func NewTruth(cube *fits.Cube, cell sky.Angle) (*Truth, error) {
	target, err := simulate.FromFITS(cube)
	if err != nil {
		return nil, err
	}
	if cell > 0 {
		target.Cell, target.Centre = cell, sky.Direction{}
	}
	if target.Cell <= 0 {
		return nil, errors.New("it does not say its pixel size: give --truth-cell")
	}
	if !(target.Peak() > 0) {
		return nil, errors.New("it has no emission to score against")
	}
	return (*Truth)(&target), nil
}

// ImageErrors are the scores of package metrics, with the truth's highest pixel as the peak.
type ImageErrors struct{ MSE, PSNR, SNR, SSIM float64 }

// newContestJob is newJob, and also returns the truth, if any, on the job's grid.
func newContestJob(ctx context.Context, data *uvdata.Set, s Settings, truth *Truth, progress sky.Progress) (*job, *sky.Image, error) {
	if truth == nil {
		j, err := newJob(ctx, data, s, progress)
		return j, nil, err
	}
	centre := data.Field.Centre
	if truth.Centre != (sky.Direction{}) && !centre.SameFrame(truth.Centre) {
		return nil, nil, fmt.Errorf("the truth is in %s coordinates and the data in %s: regrid it to the data's frame", truth.Centre.FrameName(), centre.FrameName())
	}
	coverage, err := measureCoverage(data)
	if err != nil {
		return nil, nil, err
	}
	adopt := s.Cell == 0 && truth.Cell >= coverage.cell()/similarCell && truth.Cell <= coverage.cell()*similarCell
	if adopt {
		s.Cell = truth.Cell
	}
	j, err := newJob(ctx, data, s, progress)
	if err != nil {
		return nil, nil, err
	}
	if adopt {
		j.CellReason = "the truth's"
	}
	placed := truth.on(j.Grid, centre)
	if !(placed.Peak() > 0) {
		return nil, nil, fmt.Errorf("the truth's emission lies outside the image at %s: give a larger size, or --truth-cell to centre the truth there", centre)
	}
	if share := 1 - float64(clean.Flux(placed)/clean.Flux(truth.Image)); math.Abs(share) > fluxOutside {
		j.warn("%.0f%% of the truth's flux lies outside the image, and is not scored: give a larger size", 100*share)
	}
	return j, j.Response.apparent(placed), nil
}

// on shares each pixel's flux, by area, among the pixels of a grid about a phase centre.
func (t *Truth) on(grid sky.Grid, centre sky.Direction) *sky.Image {
	out, cell, side := sky.NewImage(grid), float64(grid.Cell), t.Cell.In(grid.Cell)
	overlap := func(from float64, pixel int) float32 {
		return float32((min(from+side, float64(pixel+1)) - max(from, float64(pixel))) / side)
	}
	for i, flux := range t.Pix {
		l, m := t.Cosines(i%t.Width, i/t.Width)
		if flux == 0 || l*l+m*m >= 1 {
			continue
		}
		if t.Centre != (sky.Direction{}) {
			seen := centre.Cosines(t.Centre.At(l, m))
			if l, m = seen.X, seen.Y; seen.Z <= -1 { // beyond the horizon
				continue
			}
		}
		// The pixel's corner, where the grid's pixel x runs from x to x + 1.
		left, bottom := float64(grid.Width/2)+0.5-l/cell-side/2, float64(grid.Height/2)+0.5+m/cell-side/2
		for y := int(max(0, bottom)); y < grid.Height && float64(y) < bottom+side; y++ {
			for x := int(max(0, left)); x < grid.Width && float64(x) < left+side; x++ {
				out.Row(y)[x] += flux * overlap(left, x) * overlap(bottom, y)
			}
		}
	}
	return out
}

func (j *job) scoreAgainstTruth(ctx context.Context, c *Comparison) error {
	score := func(image, truth *sky.Image) ImageErrors {
		image, peak := fits.Scaled(image, 1), truth.Peak() // with zeros beyond the horizon
		return ImageErrors{metrics.MSE(image, truth), metrics.PSNR(image, truth, peak), metrics.SNR(image, truth), metrics.SSIM(image, truth, peak)}
	}
	c.RestoredTruth = j.convolve(c.Truth)
	for _, entry := range c.Entries {
		entry.ModelErrors, entry.ImageErrors = score(entry.Model, c.Truth), score(entry.Image, c.RestoredTruth)
		entry.FluxError = metrics.FluxError(entry.Model, c.Truth)
	}
	fit, err := j.operator.Fit(ctx, c.Truth)
	if err != nil {
		return err
	}
	if chiSquared := scaledChiSquared(fit, j.NoiseScales); chiSquared > wrongTruth {
		j.warn("on this grid the truth itself has a χ² of %.3g, so errors against it may mislead: check its position, cell and unit, or image with its cell", chiSquared)
	}
	return nil
}
