package imaging

import (
	"math"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/sky"
)

const (
	// A core is a peak of at least brightCore times the noise that grows by at
	// most sharpCore when the beam doubles: a point by 1, a line by 2.
	brightCore, sharpCore = 200, 1.7
	// Its slack is coreSlack times its peak beside it, out to slackReach pixels.
	coreSlack, slackReach = 0.04, 32
	// That falls as 1/r² for a core this many pixels or more from a pixel's
	// centre, which must ring, and as 1/r³ for one at the centre.
	offCentre = 0.25
)

// sharpPeaks lists the pixels of a model's unresolved peaks above a level; seen
// is the model convolved with beam.
func sharpPeaks(model, seen *sky.Image, beam sky.Beam, level float64) (peaks []int) {
	blurred := clean.NewRestorer(model.Grid, sky.Beam{Major: 2 * beam.Major, Minor: 2 * beam.Minor, PA: beam.PA}).Convolve(model)
	for i, peak := range seen.Pix {
		if float64(peak) >= level && blurred.Pix[i] <= sharpCore*peak && seen.IsPeak(i%model.Width, i/model.Width) {
			peaks = append(peaks, i)
		}
	}
	return peaks
}

// coreSlackOf returns the slack, in Jy/pixel, around the bright ones of some
// sharpPeaks, or nil if there are none. Both a position between pixels and
// errors of calibration put ripples there that no positive image has.
func coreSlackOf(peaks []int, seen *sky.Image, noise float64) *sky.Image {
	var slack *sky.Image
	for _, i := range peaks {
		x0, y0, peak := i%seen.Width, i/seen.Width, seen.Pix[i]
		if float64(peak) < brightCore*noise {
			continue
		}
		if slack == nil {
			slack = sky.NewImage(seen.Grid)
		}
		ringing := min(1, offsetOfPeak(seen, x0, y0)/offCentre)
		for y := max(0, y0-slackReach); y <= min(seen.Height-1, y0+slackReach); y++ {
			row := slack.Row(y)
			for x := max(0, x0-slackReach); x <= min(seen.Width-1, x0+slackReach); x++ {
				distance := max(1, math.Hypot(float64(x-x0), float64(y-y0)))
				row[x] = max(row[x], coreSlack*peak*float32(max(ringing, 1/distance)/(distance*distance)))
			}
		}
	}
	return slack
}

// offsetOfPeak is the distance, in pixels, from a peak's pixel to the top of the
// parabolas through its neighbours. It is 1 at the image's edge.
func offsetOfPeak(m *sky.Image, x, y int) float64 {
	if x == 0 || y == 0 || x == m.Width-1 || y == m.Height-1 {
		return 1
	}
	along := func(before, after float32) float64 {
		return float64(after-before) / max(2*float64(2*m.At(x, y)-before-after), math.SmallestNonzeroFloat32)
	}
	return math.Hypot(along(m.At(x-1, y), m.At(x+1, y)), along(m.At(x, y-1), m.At(x, y+1)))
}
