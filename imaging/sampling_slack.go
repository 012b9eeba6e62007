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
	// Its slack is coreSlack times its peak beside it, and falls as this power
	// of the distance, out to slackReach pixels.
	coreSlack, slackFall, slackReach = 0.04, 3, 32
)

// coreSlackOf returns the slack, in Jy/pixel, around a model's bright,
// unresolved peaks, or nil if it has none; seen is the model convolved with beam. Both a position
// between pixels and errors of calibration put ripples there that no positive image has.
func coreSlackOf(model, seen *sky.Image, beam sky.Beam, noise float64) *sky.Image {
	blurred := clean.NewRestorer(model.Grid, sky.Beam{Major: 2 * beam.Major, Minor: 2 * beam.Minor, PA: beam.PA}).Convolve(model)
	var slack *sky.Image
	for i, peak := range seen.Pix {
		x0, y0 := i%model.Width, i/model.Width
		if float64(peak) < brightCore*noise || blurred.Pix[i] > sharpCore*peak || !seen.IsPeak(x0, y0) {
			continue
		}
		if slack == nil {
			slack = sky.NewImage(model.Grid)
		}
		for y := max(0, y0-slackReach); y <= min(model.Height-1, y0+slackReach); y++ {
			row := slack.Row(y)
			for x := max(0, x0-slackReach); x <= min(model.Width-1, x0+slackReach); x++ {
				distance := max(1, math.Hypot(float64(x-x0), float64(y-y0)))
				row[x] = max(row[x], coreSlack*peak*float32(math.Pow(distance, -slackFall)))
			}
		}
	}
	return slack
}
