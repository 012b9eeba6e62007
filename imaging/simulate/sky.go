package simulate

import (
	"errors"
	"fmt"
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

// FromFITS returns the sky in an image of one plane. An image in Jy/beam is
// divided by the beam's area, one with no unit is taken as Jy/pixel, and blank
// pixels count as zero.
func FromFITS(cube *fits.Cube) (Sky, error) {
	if len(cube.Planes) != 1 {
		return Sky{}, fmt.Errorf("it has %d planes; give an image with one", len(cube.Planes))
	}
	image, scale := cube.Planes[0].Clone(), 1.0
	switch cube.Unit {
	case "", fits.JyPerPixel:
	case fits.JyPerBeam:
		if image.Cell == 0 || !(cube.Beam.Area(image.Cell) > 0) {
			return Sky{}, errors.New("it is in Jy/beam, but lacks a beam or a cell size; add BMAJ, BMIN and sky coordinates")
		}
		scale = 1 / cube.Beam.Area(image.Cell)
	default:
		return Sky{}, fmt.Errorf("its unit is %q; convert it to Jy/pixel or Jy/beam", cube.Unit)
	}
	for i, value := range image.Pix {
		if image.Pix[i] = value * float32(scale); math.IsNaN(float64(value)) || math.IsInf(float64(value), 0) {
			image.Pix[i] = 0
		}
	}
	centre, placed := cube.Locate(float64(image.Width/2), float64(image.Height/2))
	if placed {
		image = reproject(image, cube, centre)
	} else if cube.Centre != (sky.Direction{}) {
		return Sky{}, errors.New("its projection is not SIN, NCP, TAN or ARC, or its middle is off the sky; regrid it as SIN")
	}
	return Sky{Image: image, Centre: centre, Name: cube.Object}, nil
}

// reproject moves an image to the SIN projection about its own middle, which
// for a cutout from a wide field is turned against the file's. Each pixel's flux
// is shared among the four nearest. An image that would hardly move is left alone.
func reproject(image *sky.Image, cube *fits.Cube, centre sky.Direction) *sky.Image {
	sinDec, cosDec := math.Sincos(float64(centre.Dec))
	offset := func(x, y int) (dx, dy float64) { // from the middle, in cells
		direction, ok := cube.Locate(float64(x), float64(y))
		if !ok {
			return math.NaN(), math.NaN()
		}
		sin, cos := math.Sincos(float64(direction.Dec))
		sinRA, cosRA := math.Sincos(float64(direction.RA - centre.RA))
		return -cos * sinRA / float64(image.Cell), (sin*cosDec - cos*sinDec*cosRA) / float64(image.Cell)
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
