package diffusion

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/visage/visage/sky"
)

func TestForwardProcessHasItsMeanAndVariance(t *testing.T) {
	const draws, value = 25, 0.7
	grid := sky.Grid{Width: 100, Height: 100}
	clean := &sky.Image{Grid: grid, Pix: slices.Repeat([]float32{value}, grid.Len())}
	random := rand.New(rand.NewPCG(1, 1))
	for _, step := range []int{1, 100, 500, 900} {
		// Divided by √ᾱ, a draw is x₀ + σε, and the mean of M is off by σ/√M.
		var all []float64
		means := make([]float64, grid.Len())
		for range draws {
			for i, v := range Diffuse(clean, step, random).Pix {
				x := float64(v) / math.Sqrt(AlphaBar(step))
				all, means[i] = append(all, x), means[i]+x/draws
			}
		}
		sigma := Sigma(step)
		mean, deviation := stat.MeanStdDev(all, nil)
		if math.Abs(mean-value) > 4*sigma/math.Sqrt(float64(len(all))) || math.Abs(deviation/sigma-1) > 0.01 {
			t.Errorf("t = %d: mean %g and deviation %g, want %g and %g", step, mean, deviation, value, sigma)
		}
		if off := stat.StdDev(means, nil); math.Abs(off*math.Sqrt(draws)/sigma-1) > 0.03 {
			t.Errorf("t = %d: the mean of %d is off by %g, want %g", step, draws, off, sigma/math.Sqrt(draws))
		}
	}
}

func TestCosineScheduleKeepsBetaInRange(t *testing.T) {
	if AlphaBar(0) != 1 || math.Abs(AlphaBar(500)-0.49384) > 1e-5 {
		t.Errorf("ᾱ is %g at 0 and %g at 500", AlphaBar(0), AlphaBar(500))
	}
	for step := 1; step <= Timesteps; step++ {
		if beta := 1 - AlphaBar(step)/AlphaBar(step-1); !(beta > 0 && beta < 0.9991) {
			t.Fatalf("β is %g at %d", beta, step)
		}
	}
}

func TestCosineLevelsFollowTheForwardProcess(t *testing.T) {
	// σ is near 1 at t = 496.
	levels, err := Cosine.Levels(1, Sigma(96), 5)
	if err != nil {
		t.Fatal(err)
	}
	for i, level := range levels {
		if want := Sigma(496 - 100*i); math.Abs(level/want-1) > 0.002 {
			t.Errorf("level %d is %g, want %g", i, level, want)
		}
	}
}

func ExampleSchedule_Levels() {
	levels, _ := Geometric.Levels(100, 0.1, 4)
	fmt.Printf("%.3g\n", levels)
	// Output: [100 10 1 0.1]
}
