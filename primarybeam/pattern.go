package primarybeam

import (
	"math"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/visage/visage/sky"
)

// patternSteps keep the error of interpolation near 1e-5.
const patternSteps = 512

// Pattern is the response of a pair of dishes at one frequency: 1 on the axis,
// and 0 beyond the main lobe.
type Pattern struct {
	power []float32 // at even steps of the squared offset, and a last zero
	step  float64   // in radians²
}

// NewPattern returns the product of two dishes' voltage patterns at a frequency in Hz.
func NewPattern(a, b Dish, hertz float64) Pattern {
	first, second := a.mainLobe(hertz), b.mainLobe(hertz)
	end := min(first.end, second.end)
	p := Pattern{power: []float32{1}, step: end * end / patternSteps}
	for i := 1; i <= patternSteps; i++ {
		offset := math.Sqrt(float64(i) * p.step)
		power := float32(math.Sqrt(max(0, first.power(offset)) * max(0, second.power(offset))))
		if !(power > 0 && power < p.power[i-1]) {
			break
		}
		p.power = append(p.power, power)
	}
	p.power = append(p.power, 0)
	return p
}

// AtSquare returns the response at a squared offset from the axis, in radians².
func (p Pattern) AtSquare(square float64) float32 {
	position := square / p.step
	if !(position < float64(len(p.power)-1)) {
		return 0
	}
	i := int(position)
	return p.power[i] + float32(position-float64(i))*(p.power[i+1]-p.power[i])
}

// At returns the response at an offset from the axis.
func (p Pattern) At(offset sky.Angle) float64 { return float64(p.AtSquare(float64(offset * offset))) }

// Radius returns the offset at which the response has fallen to a level from 0 to 1.
func (p Pattern) Radius(level float64) sky.Angle {
	i := max(1, sort.Search(len(p.power)-1, func(i int) bool { return float64(p.power[i]) <= level }))
	above, below := float64(p.power[i-1]), float64(p.power[i])
	return sky.Angle(math.Sqrt(p.step * (float64(i) - (level-below)/(above-below))))
}

// Mean returns the weighted mean of some patterns, as of the channels of a wide band.
func Mean(patterns []Pattern, weights []float64) Pattern {
	mean, total := Pattern{power: make([]float32, patternSteps+1)}, floats.Sum(weights)
	for _, p := range patterns {
		mean.step = max(mean.step, p.step*float64(len(p.power)-1)/patternSteps)
	}
	for k, p := range patterns {
		for i := range patternSteps {
			mean.power[i] += float32(weights[k]/total) * p.AtSquare(float64(i)*mean.step)
		}
	}
	return mean
}
