package cuda

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/visage/visage/internal/device"
)

// These tests fill the whole card with blocks, where a race would show, and
// use the transform lengths of real images.

func newArena(t *testing.T, g *gpu) *device.Arena {
	t.Helper()
	arena := &device.Arena{Device: g}
	t.Cleanup(arena.Free)
	return arena
}

func uniform(n int, seed uint64) []float32 {
	random, values := rand.New(rand.NewPCG(seed, 0)), make([]float32, n)
	for i := range values {
		values[i] = 2*random.Float32() - 1
	}
	return values
}

func featureMap(arena *device.Arena, n int, seed uint64) device.Buffer {
	b := arena.Alloc(device.Feature, n)
	arena.Device.Upload(b, uniform(n, seed))
	return b
}

func download(t *testing.T, d device.Device, b device.Buffer) []float32 {
	t.Helper()
	values := make([]float32, b.Len)
	if err := d.Download(values, b); err != nil {
		t.Fatal(err)
	}
	return values
}

// expectClose bounds the worst difference, as a share of want's rms.
func expectClose(t *testing.T, what string, got, want []float32, tolerance float64) {
	t.Helper()
	var worst, squares float64
	for i, w := range want {
		worst, squares = max(worst, math.Abs(float64(got[i]-w))), squares+float64(w)*float64(w)
	}
	share := worst / math.Sqrt(squares/float64(len(want)))
	if !(share <= tolerance) {
		t.Errorf("%s: off by %.2g of the rms, want at most %g", what, share, tolerance)
	}
	t.Logf("%s: %.2g", what, share)
}

func TestLargeBatchEqualsItsItems(t *testing.T) {
	g := openGPU(t)
	shape := device.Shape{Batch: 2 + g.multiprocessors, Height: 28, Width: 44}
	one := device.Shape{Batch: 1, Height: shape.Height, Width: shape.Width}
	for _, c := range []device.Conv{
		{Stencil: device.Same, In: 32, Out: 32}, {Stencil: device.Same, In: 48, Out: 48}, {Stencil: device.Same, In: 128, Out: 128},
		{Stencil: device.Down, In: 32, Out: 64}, {Stencil: device.Up, In: 96, Out: 64},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			arena := newArena(t, g)
			outputs := c.Output(shape).Len() * c.Out
			x, dy := featureMap(arena, shape.Len()*c.In, 1), featureMap(arena, outputs, 2)
			packed, whole, parts := arena.Alloc(g.PackedSize(c)), arena.Alloc(device.Feature, outputs), arena.Alloc(device.Feature, outputs)
			gradient, sum := arena.Floats(c.Weights()+c.Out), arena.Floats(c.Weights()+c.Out)
			dWeights, dBias := gradient.Slice(0, c.Weights()), gradient.Slice(c.Weights(), gradient.Len)
			g.Pack(packed, arena.From(uniform(c.Weights(), 3)), c, false)
			for i := range shape.Batch {
				item := func(b device.Buffer) device.Buffer { return b.Slice(i*b.Len/shape.Batch, (i+1)*b.Len/shape.Batch) }
				g.Convolve(item(parts), item(x), packed, c, one, device.Epilogue{Residual: item(dy)})
				g.WeightGradient(dWeights, dBias, item(x), item(dy), c, one)
				g.Combine(sum, 1, device.Term{Gain: 1, X: sum}, device.Term{Gain: 1, X: gradient})
			}
			g.Convolve(whole, x, packed, c, shape, device.Epilogue{Residual: dy})
			g.WeightGradient(dWeights, dBias, x, dy, c, shape)
			expectClose(t, "output", download(t, g, whole), download(t, g, parts), 0)
			expectClose(t, "gradient", download(t, g, gradient), download(t, g, sum), 2e-4)
		})
	}
}

// TestLargeFilter convolves with two points, at ±(dx, dy).
func TestLargeFilter(t *testing.T) {
	g := openGPU(t)
	for _, c := range []struct {
		shape         device.Shape
		height, width int
	}{
		{device.Shape{Batch: 2, Height: 1024, Width: 1024}, 2048, 2048},
		{device.Shape{Batch: 3, Height: 255, Width: 1200}, 512, 2400},
		{device.Shape{Batch: 1, Height: 4096, Width: 33}, 8192, 75},
		{device.Shape{Batch: 1, Height: 21, Width: 5000}, 45, 10000},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			s := c.shape
			dx, dy := s.Width/3, s.Height/5
			spectrum := device.Spectrum{Width: c.width, Height: c.height, Gain: make([]float32, c.width*c.height)}
			for k := range spectrum.Gain {
				turns := float64(k%c.width*dx)/float64(c.width) + float64(k/c.width*dy)/float64(c.height)
				spectrum.Gain[k] = float32(2 * math.Cos(2*math.Pi*turns))
			}
			src, want := uniform(s.Len(), 1), make([]float32, s.Len())
			for i := range want {
				if x, y := i%s.Width, i/s.Width%s.Height; x >= dx && y >= dy {
					other := i - dy*s.Width - dx
					want[i], want[other] = want[i]+src[other], want[other]+src[i]
				}
			}
			arena := newArena(t, g)
			filter, b := arena.Filter(s, spectrum), arena.From(src)
			if err := arena.Err(); err != nil {
				t.Fatal(err)
			}
			filter.Apply(b, b, device.Buffer{}, device.Buffer{})
			expectClose(t, "image", download(t, g, b), want, 1e-5)
		})
	}
}

// TestUploadsQueue sends more than the staging memory holds, with no wait in between.
func TestUploadsQueue(t *testing.T) {
	g := openGPU(t)
	const n, rounds = stagingBytes/4/3 + 5, 8
	arena := newArena(t, g)
	term, sum, want := arena.Floats(n), arena.Floats(n), make([]float32, n)
	for round := range uint64(rounds) {
		values := uniform(n, round)
		g.Upload(term, values)
		g.Combine(sum, 1, device.Term{Gain: 1, X: sum}, device.Term{Gain: 1, X: term})
		for i, v := range values {
			want[i] += v
		}
	}
	expectClose(t, "sum", download(t, g, sum), want, 0)
}
