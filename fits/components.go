package fits

import (
	"errors"
	"fmt"
	"math"

	"github.com/visage/visage/sky"
)

// ReadComponents reads the CLEAN components that AIPS and DIFMAP store after a
// restored image, in its last AIPS CC table, as an image in Jy/pixel on the same
// grid. They must be points on its pixels.
func ReadComponents(path string) (*Cube, error) { return readPath(path, (*File).ReadComponents) }

// ReadComponents is the function of that name for a file that is open.
func (f *File) ReadComponents() (*Cube, error) {
	cube, err := f.ReadImage()
	if err != nil {
		return nil, err
	}
	return cube, cube.readComponents(f)
}

func (c *Cube) readComponents(file *File) error {
	plane, err := c.Plane()
	switch {
	case err != nil:
		return err
	case !c.HasComponents:
		return errors.New("it has no table of CLEAN components (AIPS CC)")
	case len(c.Planes) > 1 || c.turned:
		return errors.New("its components are read only beside one plane with north up and east to the left")
	}
	if err := c.CheckPlaced(); err != nil {
		return err
	}
	for hdu, err := range file.HDUs() {
		if err == nil && hdu.Text("EXTNAME") == componentTable {
			err = c.placeComponents(hdu, plane)
		}
		if err != nil {
			return err
		}
	}
	c.Unit, c.Beam = JyPerPixel, sky.Beam{}
	return nil
}

const componentTable = "AIPS CC"

func (c *Cube) placeComponents(hdu *HDU, plane *sky.Image) error {
	table, err := hdu.Table()
	if err != nil {
		return err
	}
	flux, east, north, shape := table.Column("FLUX"), table.Column("DELTAX"), table.Column("DELTAY"), table.Column("TYPE OBJ")
	if flux == nil || east == nil || north == nil {
		return fmt.Errorf("%w: its AIPS CC table lacks FLUX, DELTAX or DELTAY", ErrMalformed)
	}
	rows, err := table.ReadRows()
	if err != nil {
		return err
	}
	clear(plane.Pix)
	cell := plane.Cell.In(sky.Degree)
	for i, row := range rows {
		x, y := c.RefX-east.Float(row, 0, math.NaN())/cell, c.RefY+north.Float(row, 0, math.NaN())/cell
		column, line := math.Round(x), math.Round(y)
		const rounding = 0.01 // pixels; offsets are stored in single precision
		onPixel := math.Hypot(x-column, y-line) < rounding && min(column, line) >= 0 && column < float64(plane.Width) && line < float64(plane.Height)
		if !onPixel || shape != nil && shape.Float(row, 0, 0) != 0 {
			return fmt.Errorf("its component %d is not a point on one of its pixels; give a model image", i+1)
		}
		plane.Row(int(line))[int(column)] += float32(flux.Float(row, 0, 0))
	}
	return nil
}
