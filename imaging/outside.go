package imaging

import (
	"context"
	"math"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/gridding"
	"github.com/visage/visage/imaging/mosaic"
	"github.com/visage/visage/sky"
)

const (
	// The look around an image reaches this response, with at most outsideSize pixels.
	outsideLevel, outsideSize = 0.3, 512
	// What it finds counts above outsideSigma times the noise, and above
	// outsideShare of the peak inside, whose own sidelobes are lower.
	outsideSigma, outsideShare = 8, 0.7
)

// warnOfOutside looks for bright emission around a cut-out of a mosaic, or a
// shifted image. Deconvolution would explain its sidelobes by false sources.
func (j *job) warnOfOutside(ctx context.Context) error {
	if j.settings.Method == "dirty" || j.settings.Size == 0 || j.data.Bands[0].Pointing == nil && !j.Response.ofMosaic() {
		return nil
	}
	extent, half := mosaic.Extent(j.data, outsideLevel), j.Grid.Cell*sky.Angle(min(j.Grid.Width, j.Grid.Height))/2
	if extent <= half {
		return nil
	}
	cell := max(2*j.coverage.cell(), 2*extent/outsideSize)
	side := 2 * int(extent.In(cell)+1)
	grid := sky.Grid{Width: side, Height: side, Cell: cell}
	wide, err := newOperator(ctx, j.data, grid, gridding.Weighting{Scheme: gridding.Briggs, Taper: sky.Beam(RoundTaper(2 * cell))}, gridding.Options{Accuracy: gridding.WorstAccuracy}, 0)
	if err != nil {
		return ctx.Err() // no baseline is short enough to see that far
	}
	dirty, err := wide.Dirty(ctx)
	if err != nil {
		return err
	}
	var inside, outside, east, north float64
	for i, value := range dirty.Pix {
		if l, m := grid.Cosines(i%side, i/side); max(math.Abs(l), math.Abs(m)) <= float64(half+cell) {
			inside = max(inside, float64(value))
		} else if float64(value) > outside {
			outside, east, north = float64(value), l, m
		}
	}
	if outside > max(outsideSigma*clean.Noise(dirty), outsideShare*inside) {
		j.warn("%s/beam lies outside the image, at %s, and its sidelobes may pass for sources inside: leave out the size, or give a larger one",
			sky.Flux(outside), j.data.Field.Centre.At(east, north))
	}
	return nil
}
