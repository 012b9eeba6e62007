package sparse

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/visage/visage/sky"
)

func identity(dst, src []float32) { copy(dst, src) }

// measure returns H = AᵀA, with ones on its diagonal, for a random A.
func measure(random *rand.Rand, rows, pixels int) Operator {
	a := make([][]float32, rows)
	for r := range a {
		for range pixels {
			a[r] = append(a[r], float32(2*random.IntN(2)-1)/float32(math.Sqrt(float64(rows))))
		}
	}
	return func(dst, src []float32) {
		clear(dst)
		for _, row := range a {
			y := float32(dot(row, src))
			for i, v := range row {
				dst[i] += y * v
			}
		}
	}
}

// observe returns a few points, and their dirty image through a random operator.
func observe(seed uint64, side, rows int) (truth, dirty *sky.Image, h Operator) {
	random, grid := rand.New(rand.NewPCG(seed, 1)), sky.Grid{Width: side, Height: side}
	truth, dirty, h = sky.NewImage(grid), sky.NewImage(grid), measure(random, rows, grid.Len())
	for range 5 {
		truth.Pix[random.IntN(grid.Len())] = 0.2 + random.Float32()
	}
	h(dirty.Pix, truth.Pix)
	return truth, dirty, h
}

// With a perfect PSF, L1 is the soft threshold.
func ExampleNewL1() {
	dirty := &sky.Image{Grid: sky.Grid{Width: 4, Height: 1}, Pix: []float32{3, 0.2, -2, 1}}
	solver := NewL1(dirty, func(dst, src []float32) { copy(dst, src) })
	_, err := solver.Solve(context.Background(), 0.5, 100)
	fmt.Printf("%.2f %v\n", solver.Model.Pix, err)
	// Output: [2.50 0.00 0.00 0.50] <nil>
}

// At the minimum, the residual is the threshold under the model, and no higher elsewhere.
func TestL1MeetsTheOptimalityConditions(t *testing.T) {
	for seed := range uint64(10) {
		_, dirty, h := observe(seed, 10, 40)
		solver, threshold := NewL1(dirty, h), 0.01*float64(1+seed)
		solver.Support = slices.Repeat([]bool{true, true, true, true, false}, 20)
		if n, err := solver.Solve(t.Context(), threshold, 5000); err != nil || n == 5000 {
			t.Fatalf("seed %d: %d iterations, %v", seed, n, err)
		}
		response := make([]float32, dirty.Len())
		h(response, solver.Model.Pix)
		for i, x := range solver.Model.Pix {
			excess := float64(dirty.Pix[i]-response[i])/threshold - 1
			if x < 0 || !solver.Support[i] && x != 0 || solver.Support[i] && excess > 0.01 || x > 0 && excess < -0.01 {
				t.Errorf("seed %d: pixel %d is %g, with a residual of %g thresholds", seed, i, x, excess+1)
			}
		}
	}
}

func TestAddingResidualsRecoversFewPointsFromFewData(t *testing.T) {
	truth, dirty, h := observe(1, 10, 40)
	solver, before := NewL1(dirty, h), dirty.Clone()
	for range 5 {
		if _, err := solver.Solve(t.Context(), 0.01, 300); err != nil {
			t.Fatal(err)
		}
		solver.AddResidual(dirty)
	}
	for i, x := range solver.Model.Pix {
		if math.Abs(float64(x-truth.Pix[i])) > 1e-4 {
			t.Errorf("pixel %d is %g, want %g", i, x, truth.Pix[i])
		}
	}
	if !slices.Equal(dirty.Pix, before.Pix) {
		t.Error("the dirty image has changed")
	}
}

// atrous returns wavelet planes by the textbook's sums, with zeros beyond the image at each scale.
func atrous(x []float64, side, count int) (planes [][]float64) {
	taps := []float64{1, 4, 6, 4, 1}
	for scale := range count {
		next, plane := make([]float64, len(x)), make([]float64, len(x))
		for i := range next {
			for k := range 25 {
				if column, row := i%side+(k%5-2)<<scale, i/side+(k/5-2)<<scale; min(column, row) >= 0 && max(column, row) < side {
					next[i] += taps[k%5] * taps[k/5] / 256 * x[row*side+column]
				}
			}
			plane[i] = x[i] - next[i]
		}
		planes, x = append(planes, plane), next
	}
	return planes
}

// The objective's gradient, by direct sums, is zero under the model and uphill elsewhere.
func TestIUWTMeetsTheOptimalityConditions(t *testing.T) {
	const side, threshold = 16, 0.05
	_, dirty, h := observe(2, side, 100)
	solver := NewIUWT(dirty, h, 3)
	if n, err := solver.Solve(t.Context(), threshold, 5000); err != nil || n == 5000 {
		t.Fatalf("%d iterations, %v", n, err)
	}
	x, gradient, response := make([]float64, dirty.Len()), make([]float64, dirty.Len()), make([]float32, dirty.Len())
	h(response, solver.Model.Pix)
	for i, v := range solver.Model.Pix {
		x[i], gradient[i] = float64(v), float64(response[i]-dirty.Pix[i])+threshold
	}
	w, beyondKnee := solver.wavelets, 0
	for j, plane := range atrous(x, side, len(w.scales)) {
		for i, v := range plane {
			if math.Abs(v) > w.knee {
				beyondKnee++
			}
			plane[i] = threshold * w.scales[j].cost * max(-1, min(1, v/w.knee))
		}
		for i := range gradient {
			point := make([]float64, len(x))
			point[i] = 1
			gradient[i] += floats.Dot(plane, atrous(point, side, j+1)[j])
		}
	}
	for i, g := range gradient {
		if x[i] < 0 || g < -0.01*threshold || x[i] > 0 && g > 0.01*threshold {
			t.Errorf("pixel %d is %g, with a gradient of %g thresholds", i, x[i], g/threshold)
		}
	}
	if len(w.scales) < 2 || beyondKnee == 0 {
		t.Errorf("%d scales and %d coefficients beyond the knee test too little", len(w.scales), beyondKnee)
	}
}

func TestSolveCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, dirty, _ := observe(1, 4, 4)
	if _, err := NewL1(dirty, identity).Solve(ctx, 1, 10); !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
}
