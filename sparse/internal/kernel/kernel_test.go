package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/visage/visage/internal/testenv"
)

func TestKernelsMatchTheirTwins(t *testing.T) {
	testenv.EachLevel(t, func(t *testing.T) {
		random := rand.New(rand.NewPCG(1, 1))
		for _, n := range []int{0, 5, 16, 75} {
			var inputs [4][]float32
			for k := range inputs {
				for range n + 12 {
					inputs[k] = append(inputs[k], float32(random.NormFloat64()))
				}
			}
			a, b := inputs[2], inputs[3]
			same := func(name string, kernel, twin func(dst, other []float32)) {
				got, want := slices.Concat(inputs[0], inputs[1]), slices.Concat(inputs[0], inputs[1])
				kernel(got[:n], got[n+12:])
				twin(want[:n], want[n+12:])
				if !slices.EqualFunc(got, want, func(x, y float32) bool { return math.Abs(float64(x-y)) < 1e-4 }) {
					t.Errorf("%s of %d values gives %v, want %v", name, n, got, want)
				}
			}
			same("Spline", func(dst, _ []float32) { Spline(dst, a, 3) }, func(dst, _ []float32) { splineGo(dst, a, 3) })
			same("AddScaled", func(dst, _ []float32) { AddScaled(dst, a, b, -2) }, func(dst, _ []float32) { addScaledGo(dst, a, b, -2) })
			same("Clamp", func(dst, _ []float32) { Clamp(dst, a, b, 2, 1.5) }, func(dst, _ []float32) { clampGo(dst, a, b, 2, 1.5) })
			same("Descend", func(x, g []float32) { g[n], g[n+1] = Descend(x, g, a, b, 0.3) }, func(x, g []float32) {
				var lanes [2][block]float32
				descendGo(x, g, a, b, 0.3, &lanes)
				g[n], g[n+1] = lanes[0][0], lanes[1][0]
			})
		}
	})
}
