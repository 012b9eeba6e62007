package gridding

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/visage/visage/internal/simd"
	"github.com/visage/visage/internal/testenv"
)

// TestAliasingBoundsEachWindow measures the taps as the kernels evaluate them.
func TestAliasingBoundsEachWindow(t *testing.T) {
	testenv.EachLevel(t, func(t *testing.T) {
		uv, taps := make([]uint32, tapStride), make([]float32, maxSupport*tapStride)
		for i := range uv {
			uv[i] = uint32((float64(i) + 0.5) / tapStride * (1 << cellShift))
		}
		for support := minSupport; support <= maxSupport; support++ {
			for _, oversampling := range []float64{1.25, 1.4, 1.7, 2, 2.4, 3} {
				w, worst := newWindow(support, oversampling), 0.0
				activeKernels().evaluateTaps(taps, &uv[0], blockSamples, w.tapPolynomials(), support)
				for pixel := range 21 {
					x, sum := float64(pixel)/40/oversampling, 0.0
					for i := range uv {
						var got complex128
						for j := range support {
							got += complex(float64(taps[j*tapStride+i])*w.correction(x), 0) * turn(x*w.offset(j, (float64(i)+0.5)/tapStride-0.5))
						}
						sum += square(cmplx.Abs(got - 1))
					}
					worst = max(worst, math.Sqrt(sum/tapStride))
				}
				if bound := aliasing(support, oversampling); !(worst < 1.03*bound+rounding && worst > 0.6*bound) {
					t.Errorf("support %d, oversampling %v: the error is %.3g and its bound %.3g", support, oversampling, worst, bound)
				}
			}
		}
	})
}

func TestWindowKernelsMatchTheirTwins(t *testing.T) {
	testenv.EachLevel(t, func(t *testing.T) {
		k, random := activeKernels(), rand.New(rand.NewPCG(9, 9))
		fill := func(n int) []float32 {
			x := make([]float32, n)
			for i := range x {
				x[i] = random.Float32()
			}
			return x
		}
		uv := make([][2]uint32, blockSamples)
		for i := range uv {
			uv[i] = [2]uint32{random.Uint32(), random.Uint32()}
		}
		for support := minSupport; support <= maxSupport; support++ {
			twin := portable{k.lanes}
			for _, pair := range [][2]windowFunc{{k.spread[support], twin.spread(support)}, {k.gather[support], twin.gather(support)}} {
				size, taps := (tileSide+support-1)*tileRow(k.lanes), fill(support*tapStride)
				got := fill(size + blockSamples*k.lanes)
				want := slices.Clone(got)
				pair[0](got[:size], got[size:], taps, uv)
				pair[1](want[:size], want[size:], taps, uv)
				if !slices.EqualFunc(got, want, func(a, b float32) bool { return math.Abs(float64(a-b)) <= 2e-6*float64(b) }) {
					t.Errorf("%v differs from its twin at support %d", simd.Active, support)
				}
			}
		}
	})
}
