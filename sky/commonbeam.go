package sky

import (
	"cmp"
	"math"
	"slices"
)

// Shape is a Gaussian's covariance in units of FWHM², in rad², along east and
// north. The shapes of Gaussians add when they are convolved.
type Shape struct{ EastEast, EastNorth, NorthNorth float64 }

// Shape returns the beam's shape.
func (b Beam) Shape() Shape {
	east, north := math.Sincos(float64(b.PA))
	major, minor := float64(b.Major*b.Major), float64(b.Minor*b.Minor)
	return Shape{major*east*east + minor*north*north, (major - minor) * east * north, major*north*north + minor*east*east}
}

// Plus returns s + factor·other.
func (s Shape) Plus(factor float64, other Shape) Shape {
	return Shape{s.EastEast + factor*other.EastEast, s.EastNorth + factor*other.EastNorth, s.NorthNorth + factor*other.NorthNorth}
}

// Beam returns the Gaussian of this shape.
func (s Shape) Beam() Beam {
	mean, spread := (s.EastEast+s.NorthNorth)/2, math.Hypot((s.NorthNorth-s.EastEast)/2, s.EastNorth)
	return Beam{Angle(math.Sqrt(mean + spread)), Angle(math.Sqrt(max(0, mean-spread))), Angle(math.Atan2(2*s.EastNorth, s.NorthNorth-s.EastEast) / 2)}
}

func (s Shape) determinant() float64 { return s.EastEast*s.NorthNorth - s.EastNorth*s.EastNorth }

// CommonBeam returns a beam to which each of the given ones can be smoothed.
// For two it is the smallest; more are taken in one by one, the largest first.
func CommonBeam(beams ...Beam) (common Beam) {
	for _, beam := range slices.SortedStableFunc(slices.Values(beams), func(a, b Beam) int { return cmp.Compare(b.Area(1), a.Area(1)) }) {
		if common == (Beam{}) {
			common = beam
		} else {
			common = enclose(common, beam)
		}
	}
	return common
}

// enclose stretches a beam until it holds another that has no more area. In
// coordinates where the first is a unit circle, the second has axes √low and
// √high, and only the latter can stick out.
func enclose(beam, other Beam) Beam {
	a, b := beam.Shape(), other.Shape()
	mean := (a.EastEast*b.NorthNorth + a.NorthNorth*b.EastEast - 2*a.EastNorth*b.EastNorth) / (2 * a.determinant())
	spread := math.Sqrt(max(0, mean*mean-b.determinant()/a.determinant()))
	low, high := mean-spread, mean+spread
	const rounding = 1e-6
	if high <= 1+rounding {
		return beam
	}
	return a.Plus((high-1)/(high-low), b.Plus(-low, a)).Beam()
}
