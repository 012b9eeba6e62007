package sky

import "math"

// Angle is an angle in radians.
type Angle float64

// Units of angle.
const (
	Degree      Angle = math.Pi / 180
	Arcmin            = Degree / 60
	Arcsec            = Arcmin / 60
	Milliarcsec       = Arcsec / 1000
	Microarcsec       = Milliarcsec / 1000
)

// In returns the angle as a multiple of unit.
func (a Angle) In(unit Angle) float64 { return float64(a / unit) }

// Direction is a position on the sky, in the frame that the data came in.
type Direction struct {
	RA, Dec Angle
	Frame   string  // as FITS RADESYS: "ICRS", "FK5" or "FK4"
	Equinox float64 // in years: 2000 or 1950
}
