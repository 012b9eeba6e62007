package fft

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/dsp/fourier"
	"pgregory.net/rapid"

	"github.com/visage/visage/internal/memory"
	"github.com/visage/visage/internal/simd"
	"github.com/visage/visage/internal/testenv"
)

func eachLayout(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	testenv.EachLevel(t, test)
	defer func(level simd.Level, lanes int) { simd.Active, PortableLanes = level, lanes }(simd.Active, PortableLanes)
	simd.Active, PortableLanes = simd.Portable, 16
	t.Run("portable16", test)
}

func noise(seed uint64, n int) []float32 {
	random := rand.New(rand.NewPCG(seed, 1))
	x := make([]float32, n)
	for i := range x {
		x[i] = float32(random.NormFloat64())
	}
	return x
}

func TestGoodSize(t *testing.T) {
	for n, want := range map[int]int{-3: 1, 0: 1, 1: 1, 7: 8, 150: 150, 151: 160, 509: 512, 1025: 1080} {
		if got := GoodSize(n); got != want {
			t.Errorf("GoodSize(%d) = %d, want %d", n, got, want)
		}
	}
}

func TestPlanMatchesGonum(t *testing.T) {
	eachLayout(t, func(t *testing.T) {
		lanes := Lanes()
		for _, n := range []int{1, 2, 3, 4, 5, 6, 8, 9, 25, 30, 64, 150, 243, 512, 625, 1080, 6144} {
			p, original := NewPlan(n), noise(1, 2*lanes*n)
			at := func(strip []float32, i, lane int) complex128 {
				return complex128(complex(strip[2*lanes*i+lane], strip[2*lanes*i+lanes+lane]))
			}
			strip := slices.Clone(original)
			p.Forward(strip)
			for lane := range lanes {
				x := make([]complex128, n)
				for i := range x {
					x[i] = at(original, i, lane)
				}
				for k, want := range fourier.NewCmplxFFT(n).Coefficients(nil, x) {
					if got := at(strip, p.Position(k), lane); !(cmplx.Abs(got-want) < 2e-6*math.Sqrt(float64(n))) {
						t.Fatalf("n = %d: mode %d is %v, want %v", n, k, got, want)
					}
				}
			}
			p.Inverse(strip)
			for i, want := range original {
				if got := strip[i] / float32(n); !(math.Abs(float64(got-want)) < 2e-6) {
					t.Fatalf("n = %d: value %d came back as %v, want %v", n, i, got, want)
				}
			}
		}
	})
}

func TestConvolverMatchesDirectSum(t *testing.T) {
	eachLayout(t, func(t *testing.T) {
		rapid.Check(t, func(t *rapid.T) {
			size := func(name string, lo, hi int) int { return rapid.IntRange(lo, hi).Draw(t, name) }
			w, h := size("w", 1, 40), size("h", 1, 40)
			gridW, gridH := GoodSize(w+size("padX", 0, 20)), GoodSize(h+size("padY", 0, 20))
			rx, ry := size("rx", 0, min(3, (gridW-1)/2)), size("ry", 0, min(3, (gridH-1)/2))
			kernel := noise(2, (2*rx+1)*(2*ry+1))
			for i := range len(kernel) / 2 {
				kernel[len(kernel)-1-i] = kernel[i]
			}
			check := func(got, src []float32) {
				for i := range got {
					want := 0.0
					for j, k := range kernel {
						x, y := (i%w-(j%(2*rx+1)-rx)+gridW)%gridW, (i/w-(j/(2*rx+1)-ry)+gridH)%gridH
						if x < w && y < h {
							want += float64(k * src[y*w+x])
						}
					}
					if !(math.Abs(float64(got[i])-want) < 2e-5) {
						t.Fatalf("pixel %d is %v, want %v", i, got[i], want)
					}
				}
			}

			c := NewConvolver(w, h, gridW, gridH)
			spectrum := c.NewSpectrum(KernelGain(kernel, 2*rx+1, 2*ry+1, gridW, gridH))
			a, b := noise(3, w*h), noise(4, w*h)
			gotA, gotB := slices.Clone(a), slices.Clone(b)
			c.ApplyPair(gotA, gotB, gotA, gotB, spectrum)
			check(gotA, a)
			check(gotB, b)
			c.Apply(gotA, b, spectrum)
			check(gotA, b)
			c.ApplySerial(c.NewScratch(), gotB, gotA, a, b, spectrum)
			check(gotB, a)
			check(gotA, b)
		})
	})
}

func TestLargeSpectrumScalesEachMode(t *testing.T) {
	eachLayout(t, func(t *testing.T) {
		const w, h, kx, ky = 600, 150, 211, 17
		gain, wave := make([]float32, w*h), make([]float32, w*h)
		gain[ky*w+kx], gain[(h-ky)*w+w-kx] = 3, 3
		for i := range wave {
			wave[i] = float32(math.Sin(2 * math.Pi * (float64(i%w*kx)/w + float64(i/w*ky)/h)))
		}
		c, got := NewConvolver(w, h, w, h), make([]float32, w*h)
		c.Apply(got, wave, c.NewSpectrum(gain))
		for i := range got {
			if !(math.Abs(float64(got[i]-3*wave[i])) < 1e-5) {
				t.Fatalf("pixel %d is %v, want %v", i, got[i], 3*wave[i])
			}
		}
	})
}

func TestKernelGainCropsALargerKernel(t *testing.T) {
	kernel := []float32{9, 9, 1, 4, 1, 9}
	for i, want := range []float32{6, 3, 3} {
		if got := KernelGain(kernel, 6, 1, 3, 1)[i]; math.Abs(float64(got-want)) > 1e-6 {
			t.Errorf("mode %d is %v, want %v", i, got, want)
		}
	}
}

func ExampleConvolver() {
	c := NewConvolver(4, 1, GoodSize(4+1), 1)
	blur := c.NewSpectrum(KernelGain([]float32{1, 2, 1}, 3, 1, GoodSize(4+1), 1))
	image := []float32{1, 0, 0, 10}
	c.Apply(image, image, blur)
	fmt.Printf("%.0f\n", image)
	// Output: [2 1 10 20]
}

func BenchmarkConvolvePair(b *testing.B) {
	for _, size := range [][2]int{{150, 150}, {256, 512}, {512, 1024}, {1024, 2048}} {
		n, grid := size[0], size[1]
		b.Run(fmt.Sprintf("%d-in-%d", n, grid), func(b *testing.B) {
			c := NewConvolver(n, n, grid, grid)
			spectrum, scratch := c.NewSpectrum(noise(1, grid*grid)), c.NewScratch()
			x, y, outX, outY := noise(2, n*n), noise(3, n*n), noise(4, n*n), noise(5, n*n)
			for b.Loop() {
				c.ApplySerial(scratch, outX, outY, x, y, spectrum)
			}
		})
	}
}

func TestFilterMatchesDirectSum(t *testing.T) {
	eachLayout(t, func(t *testing.T) {
		rapid.Check(t, func(t *rapid.T) {
			w, h := rapid.IntRange(1, 50).Draw(t, "width"), rapid.IntRange(1, 20).Draw(t, "height")
			kw, kh := rapid.IntRange(1, 2*w+9).Draw(t, "kernel width"), rapid.IntRange(1, 2*h+9).Draw(t, "kernel height")
			kernel, image := noise(5, kw*kh), noise(6, w*h)
			at := func(dx, dy int) float64 {
				if x, y := kw/2+dx, kh/2+dy; x >= 0 && x < kw && y >= 0 && y < kh {
					return float64(kernel[y*kw+x])
				}
				return 0
			}
			f, got := NewFilter(w, h, kw, kh), slices.Clone(image)
			gain := make([]float32, f.GainLen())
			f.Gain(gain, kernel)
			f.Apply(got, got, gain)
			for i := 0; i < len(got); i += 7 {
				want := 0.0
				for j, pixel := range image {
					dx, dy := i%w-j%w, i/w-j/w
					want += float64(pixel) * (at(dx, dy) + at(-dx, -dy)) / 2
				}
				if !(math.Abs(float64(got[i])-want) < 1e-4) {
					t.Fatalf("pixel %d is %v, want %v", i, got[i], want)
				}
			}
		})
	})
}

// BenchmarkKernels counts cycles for each element of a strip. A pass stores two vectors for each.
func BenchmarkKernels(b *testing.B) {
	for _, n := range []int{256, 1728, 5760} {
		plan, strip := NewPlan(n), memory.Make[float32](2*Lanes()*n)
		testenv.Cycles(b, fmt.Sprintf("FFT of %d, an element", n), n, testenv.Work{Stores: 2 * float64(len(plan.stages))}, func() { plan.Forward(strip) })
	}
	elements := make([]int, 1024)
	for i := range elements {
		elements[i] = i
	}
	size := 2 * Lanes()
	turn, from, to := NewTurn(elements, size*Lanes()), memory.Make[float32](size*len(elements)), memory.Make[float32](size*len(elements))
	testenv.Cycles(b, "transposition, an element", len(elements), testenv.Work{Loads: float64(size) / 4}, func() { turn.ToB(to, from) })
}
