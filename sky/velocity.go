package sky

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// SpeedOfLight is in metres per second.
const SpeedOfLight = 299792458.0

// Frames of rest, by their names in FITS SPECSYS.
const (
	Topocentric = "TOPOCENT"
	Geocentric  = "GEOCENTR"
	Barycentric = "BARYCENT"
	LSRK        = "LSRK" // the kinematic local standard of rest
)

// FrameVelocity returns the velocity of a frame of rest against the solar
// system's barycentre, in m/s along the axes of J2000, to about 5 m/s. The site
// is geocentric, in metres. It reports false for a frame that it does not know.
func FrameVelocity(frame string, mjd float64, site [3]float64) (velocity r3.Vec, ok bool) {
	days := mjd - J2000
	switch frame {
	case Barycentric:
	case LSRK: // the Sun moves at 20 km/s towards 18h, +30° of B1900
		velocity = r3.Scale(-20e3, Direction{RA: 270.95954 * Degree, Dec: 30.00467 * Degree}.Vector())
	case Geocentric:
		velocity = orbitalVelocity(days / 36525)
	case Topocentric:
		const turnsPerDay = 1.00273781191135448
		angle, rate := 2*math.Pi*(0.7790572732640+turnsPerDay*days), 2*math.Pi*turnsPerDay/SecondsPerDay
		spin := r3.Rotate(r3.Vec{X: -rate * site[1], Y: rate * site[0]}, angle, r3.Vec{Z: 1})
		velocity = r3.Add(orbitalVelocity(days/36525), spin)
	default:
		return velocity, false
	}
	return velocity, true
}

// orbitalVelocity is the Earth's: its mean Kepler ellipse, and the circles on
// which the Moon swings it, and Jupiter and Saturn swing the Sun.
func orbitalVelocity(centuries float64) r3.Vec {
	var velocity r3.Vec // along the ecliptic's axes
	circle := func(speed, degrees float64) {
		sin, cos := math.Sincos(degrees * float64(Degree))
		velocity.X, velocity.Y = velocity.X-speed*sin, velocity.Y+speed*cos
	}
	longitude, perihelion := 100.46457+35999.37245*centuries, 102.93768+0.32327*centuries
	e, anomaly := 0.0167112-0.0000439*centuries, (longitude-perihelion)*float64(Degree)
	speed := 29784.75 / math.Sqrt(1-e*e)
	circle(speed, longitude+(2*e*math.Sin(anomaly)+1.25*e*e*math.Sin(2*anomaly))/float64(Degree))
	circle(speed*e, perihelion)
	circle(-12.45, 218.316+481266.484*centuries)
	circle(-12.46, 34.396+3034.746*centuries)
	circle(-2.76, 49.954+1222.494*centuries)
	return r3.Rotate(velocity, float64(23.43928*Degree), r3.Vec{X: 1})
}
