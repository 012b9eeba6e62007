package sky

import "math"

// Beam is an elliptical Gaussian that peaks at 1.
type Beam struct {
	Major, Minor Angle // full widths at half maximum
	PA           Angle // of the major axis, north through east
}

// Area is the beam's solid angle in cells of the given size.
func (b Beam) Area(cell Angle) float64 {
	return math.Pi / (4 * math.Ln2) * b.Major.In(cell) * b.Minor.In(cell)
}
