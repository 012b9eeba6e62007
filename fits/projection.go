package fits

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/visage/visage/sky"
)

// Projection returns the image's projection, such as "SIN", or "" if it has no equatorial coordinates.
func (c *Cube) Projection() string { return c.projection }

// CheckPlaced says why Locate and Pixel cannot place the image on the sky, if they cannot.
func (c *Cube) CheckPlaced() error {
	const advice = "regrid it in RA and Dec, as SIN with north up"
	switch {
	case c.Planes[0].Cell == 0:
		return errors.New("it has no sky coordinates; add CTYPE, CRVAL, CRPIX and CDELT for RA and Dec")
	case c.unplaced != "":
		return fmt.Errorf("%s; %s", c.unplaced, advice)
	case !slices.Contains([]string{"SIN", "NCP", "TAN", "ARC"}, c.projection):
		return fmt.Errorf("its projection is %q, not SIN, NCP, TAN or ARC; %s", c.projection, advice)
	}
	return nil
}

// sinSlant returns the slant of a SIN or NCP image: (east, north) = (l, m) + slant·(1−n).
func (c *Cube) sinSlant() [2]float64 {
	if c.projection == "NCP" {
		return [2]float64{0, 1 / math.Tan(float64(c.Centre.Dec))}
	}
	return c.slant
}

// Locate returns the position on the sky of pixel (x, y) of the planes. It
// fails where CheckPlaced does, and for a pixel that is off the sky.
func (c *Cube) Locate(x, y float64) (direction sky.Direction, ok bool) {
	cell := float64(c.Planes[0].Cell)
	l, m, n := (c.RefX-x)*cell, (y-c.RefY)*cell, 1.0
	switch radius := math.Hypot(l, m); c.projection {
	case "SIN", "NCP":
		slant := c.sinSlant()
		a, b := 1+slant[0]*slant[0]+slant[1]*slant[1], 1+slant[0]*l+slant[1]*m // of a quadratic in 1−n
		depth := radius * radius / (b + math.Sqrt(b*b-a*radius*radius))
		l, m, n = l-slant[0]*depth, m-slant[1]*depth, 1-depth
	case "TAN":
	case "ARC":
		if radius > 0 {
			n = radius / math.Tan(radius)
		}
	default:
		return sky.Direction{}, false
	}
	return c.Centre.Offset(l, m, n), !math.IsNaN(n)
}

// Pixel is the inverse of Locate, for a direction in the image's frame. It fails
// for one that is 90° or more from the reference point.
func (c *Cube) Pixel(direction sky.Direction) (x, y float64, ok bool) {
	cosines := c.Centre.Cosines(direction)
	east, north, scale := cosines.X, cosines.Y, 1.0
	switch c.projection {
	case "SIN", "NCP":
		slant := c.sinSlant()
		east, north = east-slant[0]*cosines.Z, north-slant[1]*cosines.Z
	case "TAN":
		scale = 1 / (1 + cosines.Z)
	case "ARC":
		if radius := math.Hypot(east, north); radius > 0 {
			scale = math.Atan2(radius, 1+cosines.Z) / radius
		}
	default:
		return 0, 0, false
	}
	scale /= float64(c.Planes[0].Cell)
	return c.RefX - east*scale, c.RefY + north*scale, cosines.Z > -1
}
