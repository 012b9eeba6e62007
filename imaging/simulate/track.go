package simulate

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// Observations take place at the epoch J2000.0, when the Earth's axis was that
// of the catalogue frames. Its rotation angle is from IERS Conventions 2010, eq. 5.15.
const (
	angleAtEpoch  = 2 * math.Pi * 0.7790572732640
	radiansPerDay = 2 * math.Pi * 1.00273781191135448
)

// track returns a row for each time and pair of stations that both see the
// source. As in UVFITS, a baseline runs from the second station to the first.
func track(array Array, centre sky.Direction, s *Settings) []uvdata.Row {
	longitude, _ := array.middle()
	transit := math.Mod(float64(centre.RA)-longitude-angleAtEpoch+6*math.Pi, 2*math.Pi) / radiansPerDay
	sinDec, cosDec := math.Sincos(float64(centre.Dec))
	stations := len(array.Stations)
	rows := make([]uvdata.Row, 0, s.times()*stations*(stations-1)/2)
	type projected struct {
		station int32
		u, v, w float64
	}
	var visible []projected
	for t := range s.times() {
		days := transit + (float64(t)-float64(s.times()-1)/2)*s.Integration.Hours()/24
		sin, cos := math.Sincos(angleAtEpoch + radiansPerDay*days - float64(centre.RA)) // of the Greenwich hour angle
		east := []float64{sin, cos, 0}
		north := []float64{-sinDec * cos, sinDec * sin, cosDec}
		source := []float64{cosDec * cos, -cosDec * sin, sinDec}
		visible = visible[:0]
		for i, station := range array.Stations {
			if up, p := station.zenith(), station.Position[:]; floats.Dot(up[:], source) >= math.Sin(float64(s.ElevationLimit)) {
				visible = append(visible, projected{int32(i), floats.Dot(p, east), floats.Dot(p, north), floats.Dot(p, source)})
			}
		}
		for i, a := range visible {
			for _, b := range visible[i+1:] {
				rows = append(rows, uvdata.Row{
					U: a.u - b.u, V: a.v - b.v, W: a.w - b.w, Time: sky.J2000 + days, Station1: a.station, Station2: b.station,
				})
			}
		}
	}
	return rows
}

// resolution returns the full width at half maximum of the round Gaussian that
// curves at its peak as the PSF does when all rows weigh the same.
func resolution(rows []uvdata.Row, frequency sky.Frequency) sky.Angle {
	sum := 0.0
	for _, row := range rows {
		sum += row.U*row.U + row.V*row.V
	}
	spread := math.Sqrt(sum/float64(2*len(rows))) * float64(frequency) / uvdata.SpeedOfLight
	return sky.Angle(math.Sqrt(2*math.Ln2) / (math.Pi * spread))
}
