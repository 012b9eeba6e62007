package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/visage/visage/internal/testenv"
)

func randoms(random *rand.Rand, n int) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(random.NormFloat64())
	}
	return values
}

func largest(values []float32) (peak float64) {
	for _, v := range values {
		if math.Abs(float64(v)) > peak {
			peak = math.Abs(float64(v))
		}
	}
	return peak
}

func TestSubtractFindsThePeakOfWhatIsLeft(t *testing.T) {
	testenv.EachLevel(t, func(t *testing.T) {
		random := rand.New(rand.NewPCG(1, 1))
		for _, blocks := range []int{1, 2, 7, MaxBlocks} {
			const stride, origin = 50, -120
			values, table, corners := randoms(random, blocks*Block), randoms(random, 40*stride), make([]Corner, blocks)
			for i := range corners {
				corners[i] = Corner{X: random.Int32N(30), Y: 3 + random.Int32N(30)}
				values[i*Block+random.IntN(Block)] = float32(math.NaN())
			}
			before := slices.Clone(values)
			key := Subtract(values, corners, table, origin, stride, 0.5)
			for i, v := range values {
				want := before[i] - 0.5*table[origin+int(corners[i/Block].Y)*stride+int(corners[i/Block].X)+i%Block]
				if math.Abs(float64(v-want)) > 1e-6 || math.IsNaN(float64(v)) != math.IsNaN(float64(want)) {
					t.Fatalf("value %d is %g, want %g", i, v, want)
				}
			}
			if got := math.Abs(float64(values[key.Locate(values)])); !(got > largest(values)*(1-1e-4)) {
				t.Errorf("found %g, but the peak is %g", got, largest(values))
			}
		}
	})
}

func TestPeakOfLongAndEmptyRows(t *testing.T) {
	testenv.EachLevel(t, func(t *testing.T) {
		values := randoms(rand.New(rand.NewPCG(1, 2)), 700*Block)
		values[9001], values[9002] = -64, float32(math.NaN())
		if i, peak := Peak(values); i != 9001 || peak != 64 {
			t.Errorf("got %g at %d", peak, i)
		}
		if _, peak := Peak(make([]float32, 3*Block)); peak != 0 {
			t.Errorf("zeros peak at %g", peak)
		}
	})
}

func TestCombineMatchesTheSum(t *testing.T) {
	testenv.EachLevel(t, func(t *testing.T) {
		random := rand.New(rand.NewPCG(1, 3))
		for n := range 300 {
			taps, stride := 1+n%5, n%7
			dst, src, weights := randoms(random, n+1), randoms(random, n+taps*stride), randoms(random, taps)
			want := slices.Clone(dst)
			for i := range n {
				for k, weight := range weights {
					want[i] += weight * src[k*stride+i]
				}
			}
			Combine(dst[:n], src, weights, stride)
			if !slices.EqualFunc(dst, want, func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-5 }) {
				t.Fatalf("length %d differs", n)
			}
		}
	})
}

// BenchmarkKernels counts cycles for each block of 16 pixels, as two vectors of AVX2.
func BenchmarkKernels(b *testing.B) {
	const repeats, side = 50, 64
	values, table, corners := make([]float32, side*side), make([]float32, side*side), make([]Corner, side*side/Block)
	for i := range corners {
		corners[i] = Corner{X: int32(i * Block % side), Y: int32(i * Block / side)}
	}
	testenv.Cycles(b, "CLEAN's subtraction and search, 16 pixels", repeats*len(corners), testenv.Work{Loads: 4, Stores: 2}, func() {
		for range repeats {
			Subtract(values, corners, table, 0, side, 1)
		}
	})
}
