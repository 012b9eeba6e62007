package imaging

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/region"
	"github.com/visage/visage/sky"
)

// maskTolerance is how far, in cells, a mask's middle may lie from the phase
// centre for the mask to lend the image its grid.
const maskTolerance = 0.25

// drawMask makes a mask on the job's grid, once that is chosen.
type drawMask func() ([]bool, error)

// readMask reads the user's mask: a FITS image or a region file.
func (j *job) readMask() (drawMask, error) {
	path := j.settings.Mask
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, fmt.Errorf("mask %s is a folder; write a CASA image as FITS with exportfits", path)
	}
	cube, err := fits.ReadImage(path)
	var draw drawMask
	switch {
	case errors.Is(err, fits.ErrNotFITS):
		var regions *region.Set
		if regions, err = region.Read(path); err != nil {
			return nil, fmt.Errorf("mask %w", err)
		}
		draw, err = j.regionMask(regions)
	case err != nil:
		return nil, fmt.Errorf("mask %w", err)
	default:
		draw, err = j.imageMask(cube)
	}
	if err != nil {
		return nil, fmt.Errorf("mask %s: %w", path, err)
	}
	return draw, nil
}

func (j *job) applyMask(draw drawMask) (err error) {
	if j.mask, err = draw(); err == nil && !slices.Contains(j.mask, true) {
		err = fmt.Errorf("it covers no pixel of the image, which is %s across at %s; check its coordinates, or give a larger size",
			j.Grid.Cell*sky.Angle(j.Grid.Width), j.data.Field.Centre)
	}
	if err != nil {
		return fmt.Errorf("mask %s: %w", j.settings.Mask, err)
	}
	return nil
}

func (j *job) regionMask(regions *region.Set) (drawMask, error) {
	if regions.InPixels() && (j.Grid.Width == 0 || j.Grid.Cell == 0) {
		return nil, errors.New("it counts in pixels; give the size and the cell of the image that it was drawn on")
	}
	return func() ([]bool, error) {
		mask, missed, err := regions.Mask(j.Grid, j.data.Field.Centre)
		if regions.Ignored > 0 {
			j.warn("the mask has points, lines, annotations or shapes for other Stokes parameters (%d), which mask nothing", regions.Ignored)
		}
		if missed > 0 {
			j.warn("some of the mask's shapes (%d) cover no pixel: they lie outside the image, or are smaller than a cell", missed)
		}
		return mask, err
	}, nil
}

// imageMask takes from a mask that is centred like the image the size and cell
// that the settings leave open.
func (j *job) imageMask(cube *fits.Cube) (drawMask, error) {
	plane, err := cube.Plane()
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(plane.Pix, isSet) {
		return nil, errors.New("all its pixels are zero, which leaves nothing to clean")
	}
	if plane.Cell == 0 {
		return j.bareMask(plane)
	}
	if err := cube.CheckPlaced(); err != nil {
		return nil, err
	}
	centre, frame := j.data.Field.Centre, cube.Centre
	if centre.SameFrame(frame) {
		frame = centre
	}
	if _, err := centre.In(frame); err != nil {
		return nil, err
	}
	middle, ok := cube.Locate(float64(plane.Width/2), float64(plane.Height/2))
	centred := ok && centre.SameFrame(middle) && centre.Separation(middle).In(plane.Cell) <= maskTolerance
	if centred && j.Grid.Cell == 0 && (j.Grid.Width == 0 || j.Grid.Width == plane.Width) && plane.Cell <= 2*j.coverage.cell() {
		j.Grid.Cell, j.CellReason = plane.Cell, maskReason
	}
	if centred && j.Grid.Width == 0 && math.Abs(j.Grid.Cell.In(plane.Cell)-1) < 1e-4 && min(plane.Width, plane.Height) >= MinSize {
		j.Grid.Width, j.Grid.Height, j.SizeReason = plane.Width, plane.Height, maskReason
	}
	return func() ([]bool, error) { return regridMask(cube, plane, frame, j.Grid, centre), nil }, nil
}

// bareMask reads a mask with no coordinates, pixel for pixel.
func (j *job) bareMask(plane *sky.Image) (drawMask, error) {
	g := &j.Grid
	if g.Width == 0 {
		g.Width, g.Height, j.SizeReason = max(MinSize, plane.Width), max(MinSize, plane.Height), maskReason
	}
	if plane.Width != g.Width || plane.Height != g.Height {
		return nil, fmt.Errorf("it has no coordinates and %d×%d pixels, but the image has %d×%d", plane.Width, plane.Height, g.Width, g.Height)
	}
	if g.Cell == 0 {
		return nil, errors.New("it has no coordinates; give the cell that it was drawn with")
	}
	mask := make([]bool, plane.Len())
	for i, value := range plane.Pix {
		mask[i] = isSet(value)
	}
	return func() ([]bool, error) { return mask, nil }, nil
}

// regridMask gives each pixel of a grid the value of the mask's nearest. The
// caller has checked that the grid's frame and the mask's convert.
func regridMask(cube *fits.Cube, plane *sky.Image, frame sky.Direction, g sky.Grid, centre sky.Direction) []bool {
	mask := make([]bool, g.Len())
	nearest := func(x, y float64, in sky.Grid) (index int, ok bool) {
		x, y = math.Floor(x+0.5+1e-3), math.Floor(y+0.5+1e-3) // ties all go one way
		return int(y)*in.Width + int(x), x >= 0 && y >= 0 && x < float64(in.Width) && y < float64(in.Height)
	}
	parallel.For(g.Height, func(_, row int) {
		for column := range g.Width {
			l, m := g.Cosines(column, row)
			direction, _ := centre.At(l, m).In(frame)
			if x, y, ok := cube.Pixel(direction); ok {
				i, inside := nearest(x, y, plane.Grid)
				mask[row*g.Width+column] = inside && isSet(plane.Pix[i])
			}
		}
	})
	if plane.Cell.In(g.Cell) > 0.99 {
		return mask
	}
	// An island of a finer mask could fall between the grid's pixels.
	for i, value := range plane.Pix {
		if !isSet(value) {
			continue
		}
		direction, ok := cube.Locate(float64(i%plane.Width), float64(i/plane.Width))
		direction.Frame, direction.Equinox = frame.Frame, frame.Equinox
		direction, _ = direction.In(centre)
		c := centre.Cosines(direction)
		if k, inside := nearest(float64(g.Width/2)-c.X/float64(g.Cell), float64(g.Height/2)+c.Y/float64(g.Cell), g); ok && inside && c.Z > -1 {
			mask[k] = true
		}
	}
	return mask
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
