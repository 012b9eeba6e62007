package sky

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// Galactic is the Frame of a Direction whose RA and Dec are galactic longitude and latitude.
const Galactic = "GALACTIC"

// Cosines returns where a target in the same frame lies, seen from d as the
// phase centre: X is l, to the east, Y is m, to the north, and Z is n−1. Small
// offsets keep their precision.
func (d Direction) Cosines(target Direction) r3.Vec {
	sin0, cos0 := math.Sincos(float64(d.Dec))
	cos, ra, dec := math.Cos(float64(target.Dec)), float64(target.RA-d.RA), float64(target.Dec-d.Dec)
	versine := func(x float64) float64 { return 2 * math.Sin(x/2) * math.Sin(x/2) }
	return r3.Vec{X: cos * math.Sin(ra), Y: math.Sin(dec) + cos*sin0*versine(ra), Z: -versine(dec) - cos*cos0*versine(ra)}
}

// Offset returns the direction that lies along l east, m north and n towards d.
// The three need not make a unit vector.
func (d Direction) Offset(l, m, n float64) Direction {
	sin, cos := math.Sincos(float64(d.Dec))
	towards := n*cos - m*sin // along the equator, in d's meridian
	d.RA = Angle(math.Mod(float64(d.RA)+math.Atan2(l, towards)+2*math.Pi, 2*math.Pi))
	d.Dec = Angle(math.Atan2(m*cos+n*sin, math.Hypot(l, towards)))
	return d
}

// At returns the direction whose cosines, seen from d, are l east and m north.
func (d Direction) At(l, m float64) Direction { return d.Offset(l, m, math.Sqrt(1-l*l-m*m)) }

// NMinusOne returns n−1 at a squared radius l²+m² of at most 1. It keeps its
// precision near the phase centre.
func NMinusOne(radius2 float64) float64 { return -radius2 / (1 + math.Sqrt(1-radius2)) }

// Separation returns the angle to a target in the same frame.
func (d Direction) Separation(target Direction) Angle {
	c := d.Cosines(target)
	return Angle(math.Atan2(math.Hypot(c.X, c.Y), 1+c.Z))
}

// SameFrame reports whether two files' coordinates can be compared as they
// stand. ICRS counts as J2000: radio programs give the same numbers either label.
func (d Direction) SameFrame(other Direction) bool {
	return (d.Frame == Galactic) == (other.Frame == Galactic) && math.Abs(d.Equinox-other.Equinox) <= 1e-3
}

// FrameName is the frame as people write it, such as "ICRS" or "B1950".
func (d Direction) FrameName() string {
	if prefix, ok := map[string]string{"FK4": "B", "FK5": "J"}[d.Frame]; ok {
		return fmt.Sprint(prefix, d.Equinox)
	}
	return d.Frame
}

// frame turns vectors into J2000: it takes away the aberration that the
// frame's positions include, then rotates.
type frame struct {
	rotation   *r3.Mat
	aberration r3.Vec
}

const mas = float64(Milliarcsec)

var frames = map[string]frame{
	"J2000": {rotation: r3.Eye()},
	// The offset of the FK5 from the Hipparcos frame (Mignard and Frœschlé 2000).
	"ICRS": {rotation: r3.NewMat([]float64{1, -22.9 * mas, -9.1 * mas, 22.9 * mas, 1, 19.9 * mas, 9.1 * mas, -19.9 * mas, 1})},
	// Murray 1989, at epoch 1950, and the elliptic terms of aberration.
	"B1950": {r3.NewMat([]float64{
		0.9999256794956877, -0.0111814832204662, -0.0048590038153592,
		0.0111814832391717, 0.9999374848933135, -0.0000271625947142,
		0.0048590037723143, -0.0000271702937440, 0.9999881946023742,
	}), r3.Vec{X: -1.62557e-6, Y: -0.31919e-6, Z: -0.13843e-6}},
	Galactic: {rotation: r3.NewMat([]float64{
		-0.054875539390, 0.494109453633, -0.867666135681,
		-0.873437104725, -0.444829594298, -0.198076389622,
		-0.483834991775, 0.746982248696, 0.455983794523,
	})},
}

// In returns the direction in the frame of another. It converts among ICRS,
// J2000, B1950 and galactic coordinates, as DS9 and astropy do.
func (d Direction) In(other Direction) (Direction, error) {
	if d.Frame == other.Frame && d.Equinox == other.Equinox {
		return d, nil
	}
	from, to := frames[d.FrameName()], frames[other.FrameName()]
	if from.rotation == nil || to.rotation == nil {
		return d, fmt.Errorf("visage cannot convert %s coordinates to %s", d.FrameName(), other.FrameName())
	}
	v := r3.Unit(r3.Sub(d.Vector(), from.aberration))
	v = r3.Add(to.rotation.MulVecTrans(from.rotation.MulVec(v)), to.aberration)
	other.RA, other.Dec = 0, 0
	return other.Offset(v.Y, v.Z, v.X), nil
}

// Vector is the unit vector of a direction, along the axes of its own frame.
func (d Direction) Vector() r3.Vec {
	sinRA, cosRA := math.Sincos(float64(d.RA))
	sin, cos := math.Sincos(float64(d.Dec))
	return r3.Vec{X: cos * cosRA, Y: cos * sinRA, Z: sin}
}
