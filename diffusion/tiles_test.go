package diffusion

import (
	"image"
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"github.com/visage/visage/diffusion/unet"
	"github.com/visage/visage/internal/device/cpu"
	_ "github.com/visage/visage/internal/testenv" // seeds the property tests
	"github.com/visage/visage/sky"
)

func TestTilesCoverTheSupportWithWeightsThatSumToOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		canvas := image.Pt(16*rapid.IntRange(1, 24).Draw(t, "width"), 16*rapid.IntRange(1, 24).Draw(t, "height"))
		lit := rapid.SliceOfN(rapid.IntRange(0, canvas.X*canvas.Y-1), 1, 3).Draw(t, "support")
		inside := make([]float32, canvas.X*canvas.Y)
		for _, i := range lit {
			inside[i] = 1
		}
		tiles := newTiling(inside, canvas, image.Pt(min(128, canvas.X), min(128, canvas.Y)))
		if len(tiles.corners) > len(lit) {
			t.Fatalf("%d tiles for %d pixels", len(tiles.corners), len(lit))
		}
		fade, perSum := tiles.fades(canvas)
		for _, i := range lit {
			var sum float32
			for _, corner := range tiles.corners {
				if at := image.Pt(i%canvas.X, i/canvas.X).Sub(corner); at.In(image.Rectangle{Max: tiles.size}) {
					sum += fade[at.Y*tiles.size.X+at.X] * perSum[i]
				}
			}
			if !(math.Abs(float64(sum)-1) < 1e-5) {
				t.Fatalf("pixel %d has weight %g", i, sum)
			}
		}
	})
}

func TestTilesLeaveNoSeams(t *testing.T) {
	// A plateau at three times the noise, across several tiles of a blank field.
	grid, random := sky.Grid{Width: 640, Height: 560}, rand.New(rand.NewPCG(3, 4))
	noisy, support := sky.NewImage(grid), make([]bool, grid.Len())
	for i := range noisy.Pix {
		r := math.Hypot(float64(i%grid.Width-210), float64(i/grid.Width-330))
		noisy.Pix[i], support[i] = float32(random.NormFloat64()+3/(1+math.Exp((r-80)/5))), r < 110
	}
	prior := &must(LoadPrior(BuiltIn)).Model
	c := newCanvas(cpu.New(), prior.Architecture, problem{grid: grid, unit: 1, support: support}, 1)
	defer c.Free()
	z, tiled, whole := c.From(c.inNoiseUnits(noisy)), c.batch(), c.batch()
	c.network(prior, tiled, c.batch(), z, unet.Guidance{})(0)
	prior.Denoiser(&c.Arena, c.shape, whole, c.batch(), z)()

	var worst float64
	var skipped int
	for i, v := range tiled.Host {
		if support[i] {
			worst = max(worst, math.Abs(float64(v-whole.Host[i])))
		} else if v == 0 {
			skipped++
		}
	}
	if !(worst > 0 && worst < 0.1) || skipped < grid.Len()/2 {
		t.Errorf("tiles differ from the whole by up to %.3f of the noise, and skip %d of %d pixels", worst, skipped, grid.Len())
	}
}
