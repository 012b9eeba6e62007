package skies

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/visage/visage/internal/testenv" // seeds the property tests
	"github.com/visage/visage/sky"
)

// letter is a shape with no symmetry, among pixels that are not emission.
func letter() *sky.Image {
	image := sky.NewImage(sky.Grid{Width: 9, Height: 7})
	copy(image.Row(2)[3:], []float32{1, 2, 3})
	copy(image.Row(3)[3:], []float32{4, -1, float32(math.NaN()), float32(math.Inf(1))})
	return image
}

func TestScenesArePositiveNormalisedAndRepeatable(t *testing.T) {
	source := New([]*sky.Image{letter(), sky.NewImage(sky.Grid{Width: 4, Height: 4})}, 0.7, 1)
	if source.Images() != 1 {
		t.Fatalf("%d images are in use, but one is blank", source.Images())
	}
	rapid.Check(t, func(t *rapid.T) {
		grid := sky.Grid{Width: rapid.IntRange(2, 70).Draw(t, "width"), Height: rapid.IntRange(2, 70).Draw(t, "height")}
		seed := rapid.Uint64().Draw(t, "seed")
		first, second := sky.NewImage(grid), sky.NewImage(grid)
		second.Pix[0] = 5
		source.Draw(first, rand.New(rand.NewPCG(seed, 0)))
		source.Draw(second, rand.New(rand.NewPCG(seed, 0)))
		var sum float64
		for _, v := range first.Pix {
			sum += float64(v) * float64(v)
		}
		if slices.Min(first.Pix) < 0 || sum != 0 && !(math.Abs(sum-1) < 1e-4) || !slices.Equal(first.Pix, second.Pix) {
			t.Fatalf("least pixel %g, sum of squares %g, repeats: %t", slices.Min(first.Pix), sum, slices.Equal(first.Pix, second.Pix))
		}
	})
}

func TestInterpolationIsExactOnAQuadratic(t *testing.T) {
	surface := func(x, y float64) float64 { return (1 + x*x + 2*y) / 64 }
	image := sky.NewImage(sky.Grid{Width: 8, Height: 8})
	for i := range image.Pix {
		image.Pix[i] = float32(surface(float64(i%8), float64(i/8)))
	}
	s, _ := newStamp(image)
	if got, want := s.between(point{3.3, 4.8}), surface(3.3, 4.8); math.Abs(float64(got)-want) > 1e-6 {
		t.Errorf("got %g, want %g", got, want)
	}
}

func ExampleSource_Draw() {
	scene := sky.NewImage(sky.Grid{Width: 64, Height: 64})
	New(nil, 1, 1).Draw(scene, rand.New(rand.NewPCG(1, 2)))
	fmt.Println(slices.Min(scene.Pix) >= 0, slices.Max(scene.Pix) > 0)
	// Output: true true
}
