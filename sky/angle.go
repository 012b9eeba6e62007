package sky

import (
	"fmt"
	"math"
	"strings"
)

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

// String gives the position as "12h30m49.4234s +12°23′28.044″ ICRS".
func (d Direction) String() string {
	// Rounding to the last digit comes first, so that 59.99999 s carries.
	const day = 24 * 3600 * 10000
	ra := (int64(math.Round(d.RA.In(15*Arcsec)*10000))%day + day) % day
	dec := int64(math.Round(math.Abs(d.Dec.In(Milliarcsec))))
	sign := '+'
	if d.Dec < 0 {
		sign = '-'
	}
	return strings.TrimSpace(fmt.Sprintf("%02dh%02dm%07.4fs %c%02d°%02d′%06.3f″ %s",
		ra/36000000, ra/600000%60, float64(ra%600000)/10000, sign, dec/3600000, dec/60000%60, float64(dec%60000)/1000, d.FrameName()))
}
