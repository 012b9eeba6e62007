package diffusion

import (
	"image"
	"slices"

	"github.com/visage/visage/diffusion/unet"
	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/internal/ints"
)

// mirrors is the number of ways to show a tile to the network. A network errs
// differently in each, so taking them in turn keeps its errors from adding up.
const mirrors = 4

// network prepares the prior's forward pass over the canvas, tile by tile, in
// one of the mirrors. The guidance is left out unless the prior is conditional.
func (c *canvas) network(prior *unet.Model, mean, deviation, z device.Buffer, guidance unet.Guidance) func(mirror int) {
	size := image.Pt(c.shape.Width, c.shape.Height)
	t := chooseTiling(c.indicator(c.support), size)
	var starts []int // of each item's tiles in a batch
	for item := range c.shape.Batch {
		for _, corner := range t.corners {
			starts = append(starts, (item*size.Y+corner.Y)*size.X+corner.X)
		}
	}
	area := t.size.X * t.size.Y
	tiles := device.Shape{Batch: evenBatch(len(starts), c.Device.BatchPixels()/area), Height: t.size.Y, Width: t.size.X}
	buffer := func() device.Buffer { return c.Floats(tiles.Len()) }
	tileZ, tileMean, tileDeviation := buffer(), buffer(), buffer()
	inputs, tileInputs := []device.Buffer{z}, []device.Buffer{tileZ}
	var tileGuidance unet.Guidance
	if prior.Conditional {
		tileGuidance = unet.NewGuidance(&c.Arena, tiles)
		inputs, tileInputs = append(inputs, guidance.Images()...), append(tileInputs, tileGuidance.Images()...)
	}
	forward := prior.Estimator(&c.Arena, tiles, tileMean, tileDeviation, tileZ, tileGuidance)
	weights, sums := t.fades(size)
	fade, perSum := c.From(weights), c.From(sums)

	upright := device.Rectangle{Width: t.size.X, Height: t.size.Y, DstStride: t.size.X, SrcStride: size.X}
	from := func(b device.Buffer, start int) device.Buffer { return b.Slice(start, b.Len) }
	outputs := [][2]device.Buffer{{mean, tileMean}, {deviation, tileDeviation}}
	return func(mirror int) {
		in := upright
		out := device.Rectangle{Width: t.size.X, Height: t.size.Y, DstStride: size.X, SrcStride: t.size.X, Add: true}
		in.MirrorX, in.MirrorY = mirror&1 != 0, (mirror+mirror/2)&1 != 0
		out.MirrorX, out.MirrorY = in.MirrorX, in.MirrorY
		c.combine(mean, term{})
		c.combine(deviation, term{})
		for group := range slices.Chunk(starts, tiles.Batch) {
			for n, start := range group {
				for i, input := range inputs {
					c.Device.Paste(from(tileInputs[i], n*area), from(input, start), in)
				}
				if prior.Conditional {
					c.Device.Paste(from(tileGuidance.Facts(), n*area), guidance.Facts(), upright)
				}
			}
			forward()
			for _, output := range outputs {
				c.Device.Combine(output[1], tiles.Batch, term{Gain: 1, X: output[1], Y: fade})
				for n, start := range group {
					c.Device.Paste(from(output[0], start), from(output[1], n*area), out)
				}
			}
		}
		c.combine(mean, term{Gain: 1, X: mean, Y: perSum})
		c.combine(deviation, term{Gain: 1, X: deviation, Y: perSum})
	}
}

// evenBatch is the least size that splits n items into as few batches as the limit does.
func evenBatch(n, limit int) int {
	batches := max(1, ints.CeilDiv(n, max(1, limit)))
	return max(1, ints.CeilDiv(n, batches))
}
