package fits

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/visage/visage/sky"
)

// Axis is a linear world coordinate.
type Axis struct {
	Type       string // in capitals and without its projection, such as "RA" or "FREQ"
	Projection string // such as "SIN"
	Unit       string // in capitals
	Value      float64
	Pixel      float64 // where the coordinate is Value, counted from 0
	Step       float64
}

// Axis returns the coordinate of axis n, counted from 1.
func (h *Header) Axis(n int) Axis {
	name, projection, _ := strings.Cut(strings.ToUpper(h.Text(Indexed("CTYPE", n))), "-")
	return Axis{
		Type: name, Projection: strings.TrimLeft(projection, "-"), Unit: strings.ToUpper(h.Text(Indexed("CUNIT", n))),
		Value: h.Float(Indexed("CRVAL", n), 0), Pixel: h.Float(Indexed("CRPIX", n), 1) - 1,
		Step: h.Float(Indexed("CDELT", n), 1),
	}
}

// At returns the coordinate of pixel i, counted from 0.
func (a Axis) At(i int) float64 { return a.Value + (float64(i)-a.Pixel)*a.Step }

var angleUnits = map[string]sky.Angle{
	"DEG": sky.Degree, "RAD": 1, "ARCMIN": sky.Arcmin, "ARCSEC": sky.Arcsec, "MAS": sky.Milliarcsec, "UAS": sky.Microarcsec,
}

func (a Axis) angleUnit() sky.Angle { return cmp.Or(angleUnits[a.Unit], sky.Degree) }

func (a Axis) isLongitude() bool { return slices.Contains([]string{"RA", "GLON", "ELON"}, a.Type) }
func (a Axis) isLatitude() bool  { return slices.Contains([]string{"DEC", "GLAT", "ELAT"}, a.Type) }

// steps returns how far world axes 1 and 2 move, in their own units, for a
// step along each of the two pixel axes.
func (h *Header) steps() [2][2]float64 {
	first, second := h.Axis(1).Step, h.Axis(2).Step
	if pc, ok := h.matrix(1, "PC%03d%03d", "PC%02d_%02d", "PC%d_%d"); ok {
		return [2][2]float64{{first * pc[0][0], first * pc[0][1]}, {second * pc[1][0], second * pc[1][1]}}
	}
	if cd, ok := h.matrix(0, "CD%d_%d"); ok {
		return cd
	}
	sin, cos := math.Sincos(h.Float("CROTA2", 0) * math.Pi / 180)
	return [2][2]float64{{first * cos, -second * sin}, {first * sin, second * cos}}
}

// matrix reads the elements for axes 1 and 2 from keys of any of some forms, and
// reports whether there is one. A missing element is 0, or as given on the diagonal.
func (h *Header) matrix(diagonal float64, forms ...string) (m [2][2]float64, found bool) {
	m[0][0], m[1][1] = diagonal, diagonal
	for _, form := range forms {
		for i := range 2 {
			for j := range 2 {
				key := fmt.Sprintf(form, i+1, j+1)
				m[i][j], found = h.Float(key, m[i][j]), found || h.Has(key)
			}
		}
	}
	return m, found
}

// orientation says how to turn stored pixels so that x runs west and y north:
// first swap the axes, then mirror them.
type orientation struct{ swap, mirrorX, mirrorY bool }

// place fills in the cube's coordinates from the header of an image of the
// given size, and returns its grid once oriented.
func (c *Cube) place(h *Header, width, height int) (sky.Grid, orientation, error) {
	longitude, latitude, m := h.Axis(1), h.Axis(2), h.steps()
	c.RefX, c.RefY = longitude.Pixel, latitude.Pixel
	if longitude.isLatitude() {
		longitude, latitude, m[0], m[1] = latitude, longitude, m[1], m[0]
	}
	scaled := h.Has("CDELT1") || h.Has("CD1_1") || h.Has("CD1_2")
	if !scaled || !longitude.isLongitude() || !latitude.isLatitude() {
		c.RefX, c.RefY = float64(width/2), float64(height/2)
		return sky.Grid{Width: width, Height: height}, orientation{}, nil
	}
	var turn orientation
	if turn.swap = math.Abs(m[0][1]) > math.Abs(m[0][0]); turn.swap {
		m = [2][2]float64{{m[0][1], m[0][0]}, {m[1][1], m[1][0]}}
		width, height, c.RefX, c.RefY = height, width, c.RefY, c.RefX
	}
	if turn.mirrorX = m[0][0] > 0; turn.mirrorX {
		c.RefX = float64(width-1) - c.RefX
	}
	if turn.mirrorY = m[1][1] < 0; turn.mirrorY {
		c.RefY = float64(height-1) - c.RefY
	}
	east, north := float64(longitude.angleUnit()), float64(latitude.angleUnit())
	cell := math.Abs(m[1][1]) * north
	distortion := max(math.Abs(math.Abs(m[0][0])*east-cell), math.Abs(m[0][1])*east, math.Abs(m[1][0])*north) / cell
	const tolerance = 0.1 // in pixels, across the whole image
	if !(distortion*float64(max(width, height)) <= tolerance) {
		return sky.Grid{}, turn, fmt.Errorf("%w: its pixels are rotated or not square; regrid it with north up",
			errors.ErrUnsupported)
	}
	if longitude.Type == "RA" {
		c.Centre = h.Direction(longitude.Value*longitude.angleUnit().In(sky.Degree),
			latitude.Value*latitude.angleUnit().In(sky.Degree))
		c.projection, c.slant = longitude.Projection, [2]float64{h.Float("PV2_1", 0), h.Float("PV2_2", 0)}
	} else {
		c.unplaced = "its axes are " + longitude.Type + " and " + latitude.Type + ", not RA and DEC"
	}
	pole := 180.0
	if latitude.Value*latitude.angleUnit().In(sky.Degree) >= 90 { // the standard's default at the north pole
		pole = 0
	}
	if pole = h.Float("LONPOLE", pole); math.Abs(math.Remainder(pole-180, 360)) > 1e-6 {
		c.projection, c.unplaced = "", fmt.Sprintf("it is rotated by LONPOLE = %g", pole)
	}
	return sky.Grid{Width: width, Height: height, Cell: sky.Angle(cell)}, turn, nil
}

// apply orients an image that has its final grid and its pixels as stored.
func (o orientation) apply(image *sky.Image) {
	if o.swap {
		stored := slices.Clone(image.Pix)
		for i := range image.Pix {
			image.Pix[i] = stored[i%image.Width*image.Height+i/image.Width]
		}
	}
	if o.mirrorY {
		slices.Reverse(image.Pix) // mirrors both axes
	}
	if o.mirrorX != o.mirrorY {
		for y := range image.Height {
			slices.Reverse(image.Row(y))
		}
	}
}
