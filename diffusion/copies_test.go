package diffusion

import (
	"context"
	"errors"
	"math"
	"reflect"
	"runtime"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat/distuv"
	"pgregory.net/rapid"

	"github.com/visage/visage/sky"
)

// rampImage rises from a little below 0 to 1, so that both ends clip.
func rampImage() *sky.Image {
	image := sky.NewImage(sky.Grid{Width: 90, Height: 70})
	for i := range image.Pix {
		share := float32(i+1) / float32(image.Len())
		image.Pix[i] = 1.05*share*share*share - 0.05
	}
	return image
}

func TestCopiesMatchTheirClosedForms(t *testing.T) {
	for _, step := range []int{1, 100, 500, 1000} {
		c, err := DrawCopies(t.Context(), rampImage(), step, 50, 1)
		if err != nil {
			t.Fatal(err)
		}
		near := func(what string, m Measurement, tolerance float64) {
			if !(math.Abs(m.Measured-m.Expected) <= tolerance) {
				t.Errorf("t = %d: %s is %g, want %g ± %g", step, what, m.Measured, m.Expected, tolerance)
			}
		}
		if len(c.Errors) != 7 || c.Errors[6].Copies != 50 {
			t.Fatalf("the errors are %v", c.Errors)
		}
		for _, e := range c.Errors {
			near("the error", e.Plain, 0.04*e.Plain.Expected)
			near("the clipped error", e.Clipped, 0.04*e.Clipped.Expected)
		}
		near("the shrinkage", c.Shrinkage, 4*c.ShrinkageError)
		near("the bias", c.ClipBias, 4*math.Sqrt((1-AlphaBar(step))/float64(50*c.Mean.Len())))
	}
}

func TestClippedMomentsMatchQuadrature(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		normal := distuv.Normal{Mu: rapid.Float64Range(-0.5, 1).Draw(t, "centre"), Sigma: rapid.Float64Range(0.02, 1).Draw(t, "deviation")}
		moment := func(power float64) float64 {
			return normal.Survival(1) + quad.Fixed(func(x float64) float64 { return math.Pow(x, power) * normal.Prob(x) }, 0, 1, 200, nil, 0)
		}
		mean, variance := clippedMoments(normal.Mu, normal.Sigma)
		if math.Abs(mean-moment(1)) > 1e-9 || math.Abs(variance+mean*mean-moment(2)) > 1e-9 {
			t.Fatalf("mean %g and variance %g, but moments %g and %g", mean, variance, moment(1), moment(2))
		}
	})
}

func TestCopiesFollowTheSeedAndNotTheThreads(t *testing.T) {
	draw := func(threads int, seed uint64) *Copies {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
		c, err := DrawCopies(t.Context(), rampImage(), 300, 3, seed)
		if err != nil {
			t.Fatal(err)
		}
		return c
	}
	if !reflect.DeepEqual(draw(1, 1), draw(3, 1)) || reflect.DeepEqual(draw(1, 1), draw(1, 2)) {
		t.Error("the copies depend on the threads, or not on the seed")
	}
}

func TestCopiesStopWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := DrawCopies(ctx, rampImage(), 1, 1<<30, 1); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
