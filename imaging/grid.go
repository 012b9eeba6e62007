package imaging

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/visage/visage/imaging/mosaic"
	"github.com/visage/visage/sky"
)

const (
	// An automatic size is a multiple of sizeStep within these limits.
	sizeStep, minAutoSize, maxAutoSize = 32, 128, 8192
	blankSize                          = 256 // for a field with nothing in it
	// The image reaches beyond the emission by this share of its distance, for
	// what is too faint to show in a quick look, and by this many fringes.
	marginShare, marginFringes = 0.2, 6
)

// mosaicEdge is the response of the outer pointings at which an automatic size ends.
const mosaicEdge = 0.05

const blankReason, maskReason = "a quick look found no emission", "as in the mask"

// chooseGrid sets the job's coverage, mask and Choice.
func (j *job) chooseGrid(ctx context.Context) (err error) {
	if j.coverage, err = measureCoverage(j.data); err != nil {
		return err
	}
	s := j.settings
	j.Grid = cmp.Or(s.cube.grid, sky.Grid{Width: s.Size, Height: s.Size, Cell: s.Cell})
	var mask drawMask
	if s.Mask != "" {
		if mask, err = j.readMask(); err != nil {
			return err
		}
	}
	if j.Grid.Cell == 0 {
		j.Grid.Cell = j.coverage.cell()
		j.CellReason = fmt.Sprintf("a quarter of the finest fringe, %s", sky.Angle(1/j.coverage.longest))
	}
	if j.Grid.Width == 0 {
		err = j.chooseSize(ctx)
	}
	if err != nil || mask == nil {
		return err
	}
	return j.applyMask(mask)
}

func (j *job) chooseSize(ctx context.Context) error {
	if mosaic.Is(j.data) {
		j.setSize(2*mosaic.Extent(j.data, mosaicEdge).In(j.Grid.Cell), "the mosaic's primary beams")
		return nil
	}
	limit, cause := j.coverage.fieldLimit(j.data)
	extent, err := j.findEmission(ctx, limit)
	if err != nil {
		return fmt.Errorf("looking for the emission: %w", err)
	}
	cell := float64(j.Grid.Cell)
	side := 2 * (extent*(1+marginShare) + marginFringes*max(1/j.coverage.longest, float64(j.settings.Taper.Major))) / cell
	j.SizeReason = fmt.Sprintf("emission reaches %s from the centre", sky.Angle(extent))
	if extent == 0 {
		side, j.SizeReason = blankSize, blankReason
	}
	if side > 2*limit/cell {
		side, j.SizeReason = 2*limit/cell, "bounded by "+cause
	}
	j.setSize(side, j.SizeReason)
	return nil
}

// setSize rounds a side, in pixels, up to an automatic size.
func (j *job) setSize(side float64, reason string) {
	if j.SizeReason = reason; side > maxAutoSize {
		j.warn("%s, but an automatic size stops at %d pixels: give a size or a larger cell", j.SizeReason, maxAutoSize)
		side, j.SizeReason = maxAutoSize, "the largest automatic size"
	}
	j.Grid.Width = max(minAutoSize, sizeStep*int(math.Ceil(side/sizeStep)))
	j.Grid.Height = j.Grid.Width
}
