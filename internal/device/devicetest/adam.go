package devicetest

import (
	"math"

	"github.com/visage/visage/internal/device"
)

func checkAdam(s *suite) {
	const n, rate, averageRate = 20011, 0.25, 0.125
	h := device.AdamSettings{GradientScale: 0.5, Clip: 2, Beta1: 0.9, Beta2: 0.99, Epsilon: 1e-3}
	for name, squaredNorm := range map[string]float64{
		"unclipped": 4, "clipped": 400, "zero norm": 0, "infinite norm": math.Inf(1), "NaN norm": math.NaN(),
	} {
		s.run(name, func(s *suite) {
			weights, gradient, mean, square, average := s.normal(n, 1), s.normal(n, 1), s.normal(n, 1), s.normal(n, 1), s.normal(n, 1)
			for i := range square {
				square[i] *= square[i]
			}
			gradient[5], mean[5], square[5] = 0, 0, 0
			scalar := func(v float64) device.Buffer { return s.input(device.Float32, []float32{float32(v)}) }
			state := device.AdamState{
				Weights: s.variable(weights), Gradient: s.input(device.Float32, gradient),
				Mean: s.variable(mean), Square: s.variable(square), Average: s.variable(average),
				SquaredNorm: scalar(squaredNorm), Rate: scalar(rate), AverageRate: scalar(averageRate),
			}
			s.d.Adam(state, h)

			w, m, v, a := widen(weights), widen(mean), widen(square), widen(average)
			if squaredNorm < math.Inf(1) {
				scale := float64(h.GradientScale)
				scale *= min(1, float64(h.Clip)/(scale*math.Sqrt(squaredNorm)))
				for i := range w {
					g := scale * float64(gradient[i])
					m[i] += (1 - float64(h.Beta1)) * (g - m[i])
					v[i] += (1 - float64(h.Beta2)) * (g*g - v[i])
					w[i] -= rate * m[i] / (math.Sqrt(v[i]) + float64(h.Epsilon))
					a[i] += averageRate * (w[i] - a[i])
				}
			}
			s.expect("mean", state.Mean, m, s.tol.Float32, 1)
			s.expect("square", state.Square, v, s.tol.Float32, 1e-3)
			s.expect("weights", state.Weights, w, s.tol.Float32, 1)
			s.expect("average", state.Average, a, s.tol.Float32, 1)
		})
	}
}
