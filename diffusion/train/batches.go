package train

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/visage/visage/diffusion/skies"
	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/sky"
)

// A scene's norm over the noise is its total signal-to-noise ratio. It runs
// from barely detectable to that of the brightest calibrators.
const faintestNorm, brightestNorm = 2.0, 60000.0

// batch is the clean scenes of one step, in units of the noise.
type batch struct {
	clean []float32
	keys  []float32 // of each scene's noise
}

// draw fills b with the scenes of a step, which depend on it and the seed alone.
func (b *batch) draw(source *skies.Source, r Recipe, step int) {
	grid := sky.Grid{Width: r.Crop, Height: r.Crop}
	parallel.For(r.Batch, func(_, i int) {
		key := device.Key(r.Seed, step, i)
		device.PutKey(b.keys[2*i:], key)
		random := rand.New(rand.NewPCG(key, 0))
		scene := &sky.Image{Grid: grid, Pix: b.clean[i*grid.Len() : (i+1)*grid.Len()]}
		source.Draw(scene, random)
		// The power favours faint scenes, where the prior has most to say.
		norm := float32(faintestNorm * math.Pow(brightestNorm/faintestNorm, math.Pow(random.Float64(), 1.25)))
		for j := range scene.Pix {
			scene.Pix[j] *= norm
		}
	})
}

// batches draws the steps from first on in the background, ahead of the
// device, until ctx ends. A batch is valid until the next one is received.
func batches(ctx context.Context, source *skies.Source, r Recipe, first int) <-chan *batch {
	const ahead = 2
	ready := make(chan *batch, ahead)
	go func() {
		defer close(ready)
		ring := make([]batch, ahead+2) // one more being drawn, and one in use
		for i := range ring {
			ring[i] = batch{make([]float32, r.Batch*r.Crop*r.Crop), make([]float32, 2*r.Batch)}
		}
		for step := first; step < r.Steps && ctx.Err() == nil; step++ {
			b := &ring[step%len(ring)]
			b.draw(source, r, step)
			select {
			case ready <- b:
			case <-ctx.Done():
			}
		}
	}()
	return ready
}
