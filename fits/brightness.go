package fits

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/visage/visage/sky"
)

// ErrNoUnit marks an image whose header does not say what its pixels measure.
var ErrNoUnit = errors.New("it has no units; set BUNIT to Jy/pixel or Jy/beam")

// A flux per something, as "mJy/beam", "Jy.sr**-1" or "beam-1 Jy", once spaces and marks are gone.
var (
	unitMarks = strings.NewReplacer(" ", "", ".", "", "*", "", "^", "", "(", "", ")", "")
	fluxPer   = regexp.MustCompile(`^(?:(?i:(beam|pix(?:el)?|px|sr|arcsec|mas)-[12]))?([mMuk]?)(?i:jy(?:/(beam|pix(?:el)?|px|sr|arcsec2|mas2)|(beam|pix(?:el)?|px|sr|arcsec|mas)-[12])?)$`)
)

// FluxPerPixel returns the factor that turns the pixels into Jy/pixel. It knows
// jansky, with a prefix, per pixel, beam, steradian, square arcsecond or square
// milliarcsecond, and kelvin of Rayleigh-Jeans brightness temperature. smoothed
// says that the image is in a unit that implies a beam.
func (c *Cube) FluxPerPixel() (factor float64, smoothed bool, err error) {
	const boltzmann, jansky = 1.380649e-23, 1e-26
	unit, cell := unitMarks.Replace(c.Unit), c.Planes[0].Cell
	match := fluxPer.FindStringSubmatch(unit)
	switch {
	case unit == "":
		return 0, false, ErrNoUnit
	case strings.EqualFold(unit, "K") || strings.EqualFold(unit, "kelvin"):
		if !(c.Frequency > 1) || cell == 0 { // 1 Hz is what writers put for none
			return 0, false, errors.New("it is in kelvin, but lacks a frequency or a cell size; convert it to Jy/pixel")
		}
		return 2 * boltzmann * math.Pow(c.Frequency/sky.SpeedOfLight*float64(cell), 2) / jansky, c.Beam.Major > 0, nil
	case match == nil:
		return 0, false, fmt.Errorf("its unit is %q; convert it to Jy/pixel or Jy/beam", c.Unit)
	}
	factor = map[string]float64{"": 1, "m": 1e-3, "u": 1e-6, "k": 1e3, "M": 1e6}[match[2]]
	per := strings.TrimSuffix(strings.ToLower(match[1]+match[3]+match[4]), "2")
	side, bySolidAngle := map[string]sky.Angle{"sr": 1, "arcsec": sky.Arcsec, "mas": sky.Milliarcsec}[per]
	switch {
	case match[2] == "M" && per != "sr":
		return 0, false, fmt.Errorf("its unit %q could be megajansky or millijansky; write mJy or Jy in BUNIT", c.Unit)
	case per == "beam" && (cell == 0 || !(c.Beam.Area(cell) > 0)):
		return 0, false, fmt.Errorf("it is in %s, but lacks a beam or a cell size; add BMAJ, BMIN and sky coordinates, or set BUNIT to Jy/pixel if it is a model", c.Unit)
	case per == "beam":
		return factor / c.Beam.Area(cell), true, nil
	case bySolidAngle && cell == 0:
		return 0, false, fmt.Errorf("it is in %s, but lacks a cell size; add sky coordinates", c.Unit)
	case bySolidAngle:
		return factor * cell.In(side) * cell.In(side), c.Beam.Major > 0, nil
	}
	return factor, false, nil
}

// StokesI returns the planes of total intensity: all, unless there is a Stokes
// axis. Where that has no I, a parallel hand stands for it.
func (c *Cube) StokesI() (planes []*sky.Image) {
	if c.stokes == nil {
		return c.Planes
	}
	for _, wanted := range []int{1, 0, -1, -2, -5, -6} { // some programs write 0 for none
		for i, plane := range c.Planes {
			if c.stokes[i] == wanted {
				planes = append(planes, plane)
			}
		}
		if planes != nil {
			break
		}
	}
	return planes
}

// Plane returns the one plane of total intensity.
func (c *Cube) Plane() (*sky.Image, error) {
	switch planes := c.StokesI(); len(planes) {
	case 0:
		return nil, errors.New("it has no Stokes I plane; give an image of total intensity")
	case 1:
		return planes[0], nil
	default:
		return nil, fmt.Errorf("it has %d planes; give an image with one", len(planes))
	}
}

// Scaled returns a copy of a plane times a factor, with zero for each blank or infinite pixel.
func Scaled(plane *sky.Image, factor float64) *sky.Image {
	image := sky.NewImage(plane.Grid)
	for i, value := range plane.Pix {
		if value*0 == 0 {
			image.Pix[i] = float32(float64(value) * factor)
		}
	}
	return image
}

// stokesOfPlanes returns each plane's number on the Stokes axis, or nil if there is none.
func (h *Header) stokesOfPlanes(axes []int, planes int) (stokes []int) {
	stride := 1
	for n := 3; n <= max(4, len(axes)); n++ {
		length := 1
		if n <= len(axes) {
			length = axes[n-1]
		}
		if axis := h.Axis(n); axis.Type == "STOKES" {
			for i := range planes {
				stokes = append(stokes, int(math.Round(axis.At(i/stride%length))))
			}
			break
		}
		stride *= length
	}
	return stokes
}
