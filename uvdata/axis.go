package uvdata

import (
	"errors"
	"fmt"
	"math"

	"github.com/visage/visage/sky"
)

// MaxPlanes is the most planes along a spectral axis.
const MaxPlanes = 1 << 16

// Axis divides a band into planes of equal width, by rising frequency. A
// channel belongs to the plane that holds its centre.
type Axis struct {
	Low, Step float64 // the lower edge of the first plane, and the width of each, in Hz
	Planes    int
}

// NewAxis covers channels, which are in order of frequency, with a number of
// planes. Given none, it makes them as wide as the widest channel.
func NewAxis(channels []Channel, planes int) (Axis, error) {
	if len(channels) == 0 {
		return Axis{}, errors.New("there are no channels")
	}
	first, last := channels[0], channels[len(channels)-1]
	widest, closest, distinct := 0.0, math.Inf(1), 1
	for i, c := range channels {
		if widest = max(widest, c.Width); i > 0 && c.Frequency > channels[i-1].Frequency {
			closest, distinct = min(closest, c.Frequency-channels[i-1].Frequency), distinct+1
		}
	}
	if widest == 0 { // a table need not state its channels' width
		if widest = closest; distinct == 1 {
			widest = 1
		}
		first.Width, last.Width = widest, widest
	}
	if planes > distinct {
		return Axis{}, fmt.Errorf("%d planes need as many channels, and %d are selected; lower --channels-out", planes, distinct)
	}
	if planes > 0 {
		low, high := first.Frequency-max(first.Width, 1)/2, last.Frequency+max(last.Width, 1)/2
		return Axis{low, (high - low) / float64(planes), planes}, nil
	}
	span := last.Frequency - first.Frequency
	steps := math.Round(span / widest)
	if steps >= float64(min(MaxPlanes, 4*distinct)) {
		return Axis{}, fmt.Errorf("the %d channels of up to %s lie scattered over %s, which would take %.0f planes; choose neighbouring ones with --spw and --channels, or give --channels-out a number",
			distinct, sky.Frequency(widest), sky.Frequency(span), steps+1)
	}
	// A stated width is often rounded, which adds up over many channels.
	step := widest
	if int(steps)+1 == distinct && steps > 0 {
		step = span / steps
	}
	return Axis{first.Frequency - step/2, step, int(math.Floor(span/step+0.5+edgeShift)) + 1}, nil
}

// edgeShift, in planes, sends a channel on an edge upwards, however it was rounded.
const edgeShift = 1e-6

// Centre is the frequency of a plane, in Hz.
func (a Axis) Centre(plane int) float64 { return a.Low + (float64(plane)+0.5)*a.Step }

// Range holds the channels of the planes from first up to, but not including, end.
func (a Axis) Range(first, end int) FrequencyRange {
	edge := func(plane int) float64 { return a.Low + (float64(plane)-edgeShift)*a.Step }
	return FrequencyRange{edge(first), edge(end)}
}
