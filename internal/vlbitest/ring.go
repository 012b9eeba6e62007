package vlbitest

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/visage/visage/sky"
)

// Ring describes an image by its radial profiles.
type Ring struct {
	Diameter float64 // twice the mean radius of the profiles' peaks, in µas
	Centre   float64 // the brightness there, over the mean of the peaks
	Bright   float64 // the position angle of the peaks' first moment, in degrees north through east
}

// MeasureRing takes the centre, within 30 µas of the image's, about which the
// profiles peak most nearly on a circle of 10 to 50 µas radius.
func MeasureRing(image *sky.Image) (ring Ring) {
	const angles, step = 36, 0.5
	cell := image.Cell.In(sky.Microarcsec)
	at := func(east, north float64) float64 {
		x, y := float64(image.Width/2)-east/cell, float64(image.Height/2)+north/cell
		i, j := int(x), int(y)
		along := func(j int) float64 {
			return float64(image.At(i, j)) + (x-float64(i))*float64(image.At(i+1, j)-image.At(i, j))
		}
		return along(j) + (y-float64(j))*(along(j+1)-along(j))
	}
	roundest := math.Inf(1)
	radii, peaks := make([]float64, angles), make([]float64, angles)
	for east := -30.0; east <= 30; east += 2 {
		for north := -30.0; north <= 30; north += 2 {
			var towardsEast, towardsNorth float64
			for a := range angles {
				sin, cos := math.Sincos(2 * math.Pi * float64(a) / angles)
				peaks[a] = math.Inf(-1)
				for radius := 0.0; radius <= 50; radius += step {
					if v := at(east+radius*sin, north+radius*cos); v > peaks[a] {
						radii[a], peaks[a] = radius, v
					}
				}
				towardsEast, towardsNorth = towardsEast+peaks[a]*sin, towardsNorth+peaks[a]*cos
			}
			if mean, spread := stat.MeanStdDev(radii, nil); mean >= 10 && spread/mean < roundest {
				roundest = spread / mean
				ring = Ring{2 * mean, at(east, north) / stat.Mean(peaks, nil), math.Mod(math.Atan2(towardsEast, towardsNorth)*180/math.Pi+360, 360)}
			}
		}
	}
	return ring
}
