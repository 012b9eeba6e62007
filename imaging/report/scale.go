package report

import (
	"math"
	"slices"

	"github.com/visage/visage/sky"
)

// Scale turns pixel values into colours. It is linear near zero and
// logarithmic above its knee: an asinh stretch. Panels that share a Scale can
// be compared by eye.
type Scale struct {
	low, high, knee float64
	ramp            ramp
}

// faintest bounds the range of a stretch, as a share of the peak, where the noise is zero.
const faintest = 1e-6

// Brightness is the scale for emission in the given images. It shows what
// stands a few times above noise, however bright the peak.
func Brightness(noise float64, images ...*sky.Image) Scale {
	high := peak(images)
	noise = max(noise, faintest*high)
	return Scale{low: -noise, high: max(high, 5*noise), knee: 4 * noise, ramp: brightRamp}
}

// Sidelobes is the scale for a dirty image or a PSF. It covers the whole range,
// and is the nearer to linear the higher the sidelobes are.
func Sidelobes(image *sky.Image) Scale {
	const samples = 1 << 16 // enough for the look of the picture
	var low, squares, count float64
	for i := 0; i < len(image.Pix); i += len(image.Pix)/samples | 1 {
		if value := float64(image.Pix[i]); !math.IsNaN(value) {
			low, squares, count = min(low, value), squares+value*value, count+1
		}
	}
	high := peak([]*sky.Image{image})
	return Scale{low: low, high: high, knee: max(5*math.Sqrt(squares/max(count, 1)), faintest*high), ramp: brightRamp}
}

// UpTo returns the scale with its top lowered to high. What is brighter saturates.
func (s Scale) UpTo(high float64) Scale {
	s.high = min(s.high, max(high, s.knee))
	return s
}

// Residual is a linear scale, white at zero, that reaches five times rms either way.
func Residual(rms float64) Scale {
	if !(rms > 0) {
		rms = 1
	}
	return Scale{low: -5 * rms, high: 5 * rms, knee: 1e3 * rms, ramp: signedRamp}
}

// Uncertainty is the scale for an error map.
func Uncertainty(errors *sky.Image) Scale {
	high := peak([]*sky.Image{errors})
	return Scale{high: high, knee: high / 30, ramp: errorRamp}
}

// peak is the highest value, or 1 if that is no use as the top of a scale.
func peak(images []*sky.Image) float64 {
	high := 0.0
	for _, image := range images {
		high = max(high, image.Peak())
	}
	if high == 0 || math.IsInf(high, 0) {
		return 1
	}
	return high
}

// position is 0 at the scale's low end and 1 at its high end.
func (s Scale) position(value float64) float64 {
	low := math.Asinh(s.low / s.knee)
	return (math.Asinh(value/s.knee) - low) / (math.Asinh(s.high/s.knee) - low)
}

// colourTable holds a palette entry for each value of a float32's upper half,
// which fixes it to under 1%. That is far quicker than an asinh for each pixel.
type colourTable [1 << 16]uint8

func (t *colourTable) of(value float32) uint8 { return t[math.Float32bits(value)>>16] }

func (s Scale) colours() *colourTable {
	low, high := math.Asinh(s.low/s.knee), math.Asinh(s.high/s.knee)
	borders := make([]float32, s.ramp.count-1)
	for i := range borders {
		borders[i] = float32(s.knee * math.Sinh(low+(high-low)*(float64(i)+0.5)/float64(len(borders))))
	}
	var table colourTable
	colour := 0
	for i := range table {
		value := math.Float32frombits(uint32(i) << 16)
		for colour < len(borders) && value > borders[colour] {
			colour++
		}
		for colour > 0 && value <= borders[colour-1] {
			colour--
		}
		if table[i] = uint8(s.ramp.first + colour); math.IsNaN(float64(value)) {
			table[i] = inkRamp.index(0.25)
		}
	}
	return &table
}

// ticks returns round values, in the given unit, that lie well apart on the colour bar.
func (s Scale) ticks(unit float64) []float64 {
	if s.high < 10*s.knee {
		return linearTicks(s.low/unit, s.high/unit)
	}
	const leastGap = 0.08 // of the bar's length
	ticks := []float64{0}
	for _, digit := range []float64{1, 3} {
		for power := math.Floor(math.Log10(s.high / unit)); math.Pow(10, power+1)*unit > s.knee; power-- {
			tick := digit * math.Pow(10, power)
			crowds := func(other float64) bool { return math.Abs(s.position(tick*unit)-s.position(other*unit)) < leastGap }
			if tick*unit <= s.high && !slices.ContainsFunc(ticks, crowds) {
				ticks = append(ticks, tick)
			}
		}
	}
	return ticks
}

// linearTicks returns from three to eight multiples of 1, 2 or 5 times a power of ten.
func linearTicks(low, high float64) []float64 {
	least := (high - low) / 7.5
	step := math.Pow(10, math.Floor(math.Log10(least)))
	for _, factor := range []float64{2, 2.5, 2} {
		if step < least {
			step *= factor
		}
	}
	var ticks []float64
	for i := int(math.Ceil(low / step)); float64(i)*step <= high && len(ticks) < 8; i++ {
		ticks = append(ticks, float64(i)*step)
	}
	return ticks
}
