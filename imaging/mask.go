package imaging

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/sky"
)

// maskTolerance is how far, in cells, a mask's pixel may lie from the image's.
const maskTolerance = 0.25

// readMask reads the user's mask, and takes from it the size and cell that the
// settings leave open.
func (j *job) readMask() error {
	cube, err := fits.ReadImage(j.settings.Mask)
	if err != nil {
		return fmt.Errorf("mask: %w", err)
	}
	plane := cube.Planes[0]
	if j.Grid.Width == 0 {
		j.Grid.Width, j.Grid.Height, j.SizeReason = plane.Width, plane.Height, "as in the mask"
	}
	if j.Grid.Cell == 0 && plane.Cell > 0 {
		j.Grid.Cell, j.CellReason = plane.Cell, "as in the mask"
	}
	j.mask = make([]bool, plane.Len())
	for i, v := range plane.Pix {
		j.mask[i] = v < 0 || v > 0
	}
	if err := j.checkMask(cube); err != nil {
		return fmt.Errorf("mask %s: %w", j.settings.Mask, err)
	}
	return nil
}

func (j *job) checkMask(cube *fits.Cube) error {
	const advice = "draw it on an image that visage made with the same size and cell"
	plane, g := cube.Planes[0], j.Grid
	switch {
	case len(cube.Planes) > 1:
		return fmt.Errorf("it has %d planes; give one", len(cube.Planes))
	case plane.Width != g.Width || plane.Height != g.Height || min(g.Width, g.Height) < MinSize:
		return fmt.Errorf("it has %d×%d pixels, but the image needs %d×%d; %s", plane.Width, plane.Height, max(MinSize, g.Width), max(MinSize, g.Height), advice)
	case g.Cell == 0:
		return errors.New("it has no coordinates; give the cell that it was drawn with")
	case math.Abs(cmp.Or(plane.Cell, g.Cell).In(g.Cell)-1)*float64(g.Width)/2 > maskTolerance:
		return fmt.Errorf("its cell is %s, but the image's is %s; %s", plane.Cell, g.Cell, advice)
	case !slices.Contains(j.mask, true):
		return errors.New("all its pixels are zero, which leaves nothing to clean")
	}
	if centre, ok := cube.Locate(float64(g.Width/2), float64(g.Height/2)); ok {
		want := j.data.Field.Centre
		east := math.Remainder(float64(centre.RA-want.RA), 2*math.Pi) * math.Cos(float64(want.Dec))
		if offset := sky.Angle(math.Hypot(east, float64(centre.Dec-want.Dec))); offset.In(g.Cell) > maskTolerance {
			return fmt.Errorf("its centre is %s from the phase centre; %s", offset, advice)
		}
	}
	return nil
}

// onSky returns a mask, which may be nil, without the pixels beyond the horizon.
func onSky(mask []bool, g sky.Grid) []bool {
	if math.Hypot(g.Cosines(0, 0)) < 1 {
		return mask
	}
	inside := make([]bool, g.Len())
	for i := range inside {
		inside[i] = (mask == nil || mask[i]) && math.Hypot(g.Cosines(i%g.Width, i/g.Width)) < 1
	}
	return inside
}
