package sky

import (
	"fmt"
	"math"
	"strings"
)

// Beam is an elliptical Gaussian that peaks at 1.
type Beam struct {
	Major, Minor Angle // full widths at half maximum
	PA           Angle // of the major axis, north through east
}

// Area is the beam's solid angle in cells of the given size.
func (b Beam) Area(cell Angle) float64 {
	return math.Pi / (4 * math.Ln2) * b.Major.In(cell) * b.Minor.In(cell)
}

// ParseBeam reads "MAJOR", for a round beam, or "MAJOR,MINOR,PA", each with
// its unit, such as "1.2arcsec,0.8arcsec,30deg".
func ParseBeam(text string) (Beam, error) {
	parts := strings.Split(text, ",")
	if len(parts) == 1 {
		parts = []string{text, text, "0"}
	}
	if len(parts) != 3 {
		return Beam{}, fmt.Errorf("%q is not MAJOR or MAJOR,MINOR,PA, such as 1.2arcsec,0.8arcsec,30deg", text)
	}
	var b Beam
	for i, angle := range []*Angle{&b.Major, &b.Minor, &b.PA} {
		if err := angle.UnmarshalText([]byte(parts[i])); err != nil {
			return Beam{}, err
		}
	}
	if b.Minor <= 0 || b.Major < b.Minor {
		return Beam{}, fmt.Errorf("%q needs widths above zero, the larger first", text)
	}
	return b, nil
}

// String gives the beam as astronomers write it: "1.2 × 0.8 arcsec at 30.0°".
func (b Beam) String() string {
	unit, name := b.Major.Unit()
	return fmt.Sprintf("%.4g × %.4g %s at %.1f°", b.Major.In(unit), b.Minor.In(unit), name, b.PA.In(Degree))
}

// MarshalText gives the beam in full, as ParseBeam reads it.
func (b Beam) MarshalText() ([]byte, error) {
	major, _ := b.Major.MarshalText()
	minor, _ := b.Minor.MarshalText()
	return fmt.Appendf(nil, "%s,%s,%.*gdeg", major, minor, fullDigits, b.PA.In(Degree)), nil
}

// UnmarshalText is ParseBeam.
func (b *Beam) UnmarshalText(text []byte) (err error) {
	*b, err = ParseBeam(string(text))
	return err
}
