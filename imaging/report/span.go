package report

import "math"

// span is an Axis with its ends, which for a logarithmic one are exponents.
type span struct {
	Axis
	from, to float64
}

func finite(value float64) bool { return !math.IsNaN(value) && !math.IsInf(value, 0) }

func (a Axis) along(value float64) float64 {
	if a.Log {
		return math.Log10(value)
	}
	return value
}

// fit returns the axis around the values that it can show, with a margin.
func (a Axis) fit(values []float64) span {
	low, high := math.Inf(1), math.Inf(-1)
	for _, value := range values {
		if at := a.along(value); finite(at) {
			low, high = min(low, at), max(high, at)
		}
	}
	if low > high {
		return span{a, -0.05, 1.05}
	}
	margin := (high - low) / 20
	if margin <= 1e-9*math.Abs(high) {
		margin = max(0.5, math.Abs(high)/20)
	}
	return span{a, low - margin, high + margin}
}

// pixel is not finite for a value that the axis cannot show.
func (s span) pixel(value float64) float64 { return (s.along(value) - s.from) / (s.to - s.from) * side }

func (s span) ticks() []float64 {
	decades := s.to - s.from
	if !s.Log {
		return linearTicks(s.from, s.to)
	} else if decades < 1 {
		return linearTicks(math.Pow(10, s.from), math.Pow(10, s.to))
	}
	digits := []float64{1}
	if decades < 3 {
		digits = []float64{1, 2, 5}
	}
	var ticks []float64
	for power := int(math.Floor(s.from)); float64(power) <= s.to; power += int(math.Ceil(decades / 8)) {
		for _, digit := range digits {
			if tick := digit * math.Pow10(power); s.pixel(tick) >= 0 && s.pixel(tick) < side {
				ticks = append(ticks, tick)
			}
		}
	}
	return ticks
}
