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

func newBatch(r Recipe) batch {
	return batch{make([]float32, r.Batch*r.Crop*r.Crop), make([]float32, 2*r.Batch)}
}

// draw fills b with the scenes of a step, which depend on it and the seed
// alone. Each scene serves twice, transposed and at another brightness, so that
// the cores keep up with a GPU.
func (b *batch) draw(source *skies.Source, r Recipe, step int) {
	side := r.Crop
	parallel.Chunks(r.Batch, 2, func(_, lo, hi int) {
		random := rand.New(rand.NewPCG(device.Key(r.Seed, step, lo), 0))
		scene := &sky.Image{Grid: sky.Grid{Width: side, Height: side}, Pix: b.clean[lo*side*side : (lo+1)*side*side]}
		source.Draw(scene, random)
		if hi > lo+1 {
			twin, norm := b.clean[(lo+1)*side*side:], drawNorm(random)
			for y := range side {
				for x, v := range scene.Row(y) {
					twin[x*side+y] = norm * v
				}
			}
		}
		norm := drawNorm(random)
		for i := range scene.Pix {
			scene.Pix[i] *= norm
		}
		for i := lo; i < hi; i++ {
			device.PutKey(b.keys[2*i:], random.Uint64())
		}
	})
}

// drawNorm favours faint scenes, where the prior has most to say.
func drawNorm(random *rand.Rand) float32 {
	return float32(faintestNorm * math.Pow(brightestNorm/faintestNorm, math.Pow(random.Float64(), 1.25)))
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
			ring[i] = newBatch(r)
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

// denoising is the course of a network that is not conditional.
type denoising struct {
	*stepper
	validation *skies.Source
	batches    <-chan *batch
	stop       context.CancelFunc
}

func newDenoising(t *stepper, source, validation *skies.Source) *denoising {
	ctx, stop := context.WithCancel(context.Background())
	return &denoising{t, validation, batches(ctx, source, t.state.Recipe, t.state.Step), stop}
}

func (d *denoising) close() { d.stop() }

func (d *denoising) teach() error {
	d.upload(<-d.batches)
	d.learn()
	return nil
}

func (d *denoising) examine() (int, error) {
	r := d.state.Recipe
	r.Seed = validationSeed
	b := newBatch(r)
	for i := range r.validationBatches() {
		b.draw(d.validation, r, i)
		d.upload(&b)
		d.addLoss()
	}
	return r.validationBatches(), nil
}
