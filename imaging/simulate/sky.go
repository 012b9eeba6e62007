package simulate

import (
	"cmp"
	"errors"
	"math"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/sky"
)

// Sky is what is observed.
type Sky struct {
	*sky.Image               // in Jy per pixel; its Cell may be zero
	Centre     sky.Direction // of pixel (Width/2, Height/2); zero if unknown
	Name       string
}

// FromFITS returns the sky in an image's one plane of Stokes I, in any unit that
// fits.Cube.FluxPerPixel knows. One with no unit is taken as Jy/pixel, and blank
// pixels count as zero.
func FromFITS(cube *fits.Cube) (Sky, error) {
	plane, err := cube.Plane()
	if err != nil {
		return Sky{}, err
	}
	factor, _, err := cube.FluxPerPixel()
	if errors.Is(err, fits.ErrNoUnit) {
		factor = 1
	} else if err != nil {
		return Sky{}, err
	}
	image := fits.Scaled(plane, factor)
	centre, placed := cube.Locate(float64(image.Width/2), float64(image.Height/2))
	if placed {
		image = reproject(image, cube, centre)
	} else if cube.Centre != (sky.Direction{}) {
		return Sky{}, cmp.Or(cube.CheckPlaced(), errors.New("its middle is off the sky; regrid it as SIN"))
	}
	return Sky{Image: image, Centre: centre, Name: cube.Object}, nil
}

// reproject moves an image to the SIN projection about its own middle, which
// for a cutout from a wide field is turned against the file's. Each pixel's flux
// is shared among the four nearest. An image that would hardly move is left alone.
func reproject(image *sky.Image, cube *fits.Cube, centre sky.Direction) *sky.Image {
	offset := func(x, y int) (dx, dy float64) { // from the middle, in cells
		direction, ok := cube.Locate(float64(x), float64(y))
		if !ok {
			return math.NaN(), math.NaN()
		}
		cosines := centre.Cosines(direction)
		return -cosines.X / float64(image.Cell), cosines.Y / float64(image.Cell)
	}
	moved := 0.0
	for _, corner := range [][2]int{{0, 0}, {image.Width - 1, 0}, {0, image.Height - 1}, {image.Width - 1, image.Height - 1}} {
		dx, dy := offset(corner[0], corner[1])
		if shift := math.Hypot(dx-float64(corner[0]-image.Width/2), dy-float64(corner[1]-image.Height/2)); shift > moved {
			moved = shift
		}
	}
	if moved < 0.1 {
		return image
	}
	margin := 2 * (int(min(moved, float64(max(image.Width, image.Height)))) + 2)
	out := sky.NewImage(sky.Grid{Width: image.Width + margin, Height: image.Height + margin, Cell: image.Cell})
	for i, flux := range image.Pix {
		dx, dy := offset(i%image.Width, i/image.Width)
		x, y := dx+float64(out.Width/2), dy+float64(out.Height/2)
		if x >= 0 && y >= 0 && x < float64(out.Width-1) && y < float64(out.Height-1) {
			right, up := float32(x-math.Floor(x)), float32(y-math.Floor(y))
			near := out.Pix[int(y)*out.Width+int(x):]
			near[0] += flux * (1 - right) * (1 - up)
			near[1] += flux * right * (1 - up)
			near[out.Width] += flux * (1 - right) * up
			near[out.Width+1] += flux * right * up
		}
	}
	return out
}
