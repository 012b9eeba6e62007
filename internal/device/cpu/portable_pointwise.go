package cpu

import (
	"math"

	"github.com/visage/visage/internal/device"
)

// negligible is the size below which a value that could decay into the slow
// denormal range is set to zero.
const negligible = 1e-25

func flush(v float64) float32 {
	if math.Abs(v) < negligible {
		return 0
	}
	return float32(v)
}

func add(dst, a, b []float32) {
	for i := range dst {
		dst[i] = a[i] + b[i]
	}
}

func scale(dst, by []float32) {
	for i := range dst {
		dst[i] *= by[i]
	}
}

func inverseRoot(dst, src []float32) {
	for i := range dst {
		dst[i] = float32(1 / math.Sqrt(float64(src[i])))
	}
}

func asinh(v float32) float32 { return float32(math.Asinh(float64(v))) }

func compress(dst, src []float32) {
	for i := range dst {
		dst[i] = asinh(src[i])
	}
}

func combine(dst, x0, y0, x1, y1, x2, y2, x3, y3 []float32, gain0, gain1, gain2, gain3 float32) {
	for i := range dst {
		dst[i] = gain0*x0[i]*y0[i] + gain1*x1[i]*y1[i] + gain2*x2[i]*y2[i] + gain3*x3[i]*y3[i]
	}
}

func dot(a, b []float32) float64 {
	var sum float64
	for i, v := range a {
		sum += float64(v) * float64(b[i])
	}
	return sum
}

// noise writes the pairs of device.NormalPair from first on. The vector
// versions take a multiple of line numbers.
func noise(dst []float32, key uint64, first int) {
	for i := 0; i < len(dst); i += 2 {
		a, b := device.NormalPair(key, first+i/2)
		copy(dst[i:], []float32{a, b})
	}
}

func blur(dst, before, centre, after []float32) {
	for i := range dst {
		dst[i] = 0.25*(before[i]+after[i]) + 0.5*centre[i]
	}
}

// features is device.Layers.Features, given z blurred once and twice.
func features(f0, f1, f2, f3, z, once, twice []float32) {
	for i := range f0 {
		detail := z[i] - once[i]
		f0[i], f1[i], f2[i], f3[i] = asinh(z[i]), asinh(detail), asinh(detail-(once[i]-twice[i])), asinh(3*twice[i])
	}
}

// head holds the terms of device.Layers.Estimate for one pixel.
type head struct{ open, shut, direct, floor, floorSlope, variance float64 }

func newHead(g, r, q, v, z float32) head {
	odds := math.Exp(float64(min(max(g, -200), 200))) * (1 + float64(z)*float64(z)/64)
	x := float64(q) - 2
	return head{
		open: odds / (1 + odds), shut: 1 / (1 + odds), direct: float64(z) + float64(r),
		floor: max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))), floorSlope: 1 / (1 + math.Exp(-x)),
		variance: 4 / (1 + math.Exp(4-float64(v))),
	}
}

func (h head) mean() float64 { return h.open*h.direct + h.shut*h.floor }

func estimate(mean, deviation, g, r, q, v, z []float32) {
	for i := range mean {
		h := newHead(g[i], r[i], q[i], v[i], z[i])
		mean[i], deviation[i] = flush(h.mean()), flush(math.Sqrt(h.variance))
	}
}

// loss writes each pixel's loss, and replaces g, r, q and v by their gradients.
func loss(loss, g, r, q, v, z, clean []float32) {
	for i := range loss {
		h := newHead(g[i], r[i], q[i], v[i], z[i])
		e := h.mean() - float64(clean[i])
		clipped := min(max(e, -4), 4)
		slope := 2 * clipped
		loss[i] = float32(clipped * (2*e - clipped))
		g[i] = flush(slope * h.open * h.shut * (h.direct - h.floor))
		r[i] = flush(slope * h.open)
		q[i] = flush(slope * h.shut * h.floorSlope)
		v[i] = flush((h.variance - min(e*e, 4)) / 4)
	}
}

func adam(weights, mean, square, average, gradient []float32, scale, meanRate, squareRate, epsilon, rate, averageRate float32) {
	for i := range weights {
		g := scale * gradient[i]
		mean[i] = flush(float64(mean[i] + meanRate*(g-mean[i])))
		square[i] = flush(float64(square[i] + squareRate*(g*g-square[i])))
		weights[i] -= rate * mean[i] / (float32(math.Sqrt(float64(square[i]))) + epsilon)
		average[i] += averageRate * (weights[i] - average[i])
	}
}
