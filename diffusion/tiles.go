package diffusion

import (
	"image"
	"math"
	"slices"

	"github.com/visage/visage/diffusion/unet"
	"github.com/visage/visage/internal/device"
)

const (
	// WholeSide is the side, in pixels, up to which the network always sees an
	// image whole. Above it, tiles with no support are skipped.
	WholeSide = 512
	// largestTile bounds the network's memory.
	largestTile = 1024
	// Neighbouring tiles fade into each other over overlap pixels.
	overlap = 32
)

// tiling is equal rectangles that cover the support on a canvas.
type tiling struct {
	size    image.Point
	corners []image.Point
}

func (t tiling) pixels() int { return len(t.corners) * t.size.X * t.size.Y }

// chooseTiling returns the tiling that takes the fewest pixels through the
// network. It depends on the support alone, and so not on the device.
func chooseTiling(inside []float32, canvas image.Point) tiling {
	whole := tiling{canvas, []image.Point{{}}}
	if canvas.X*canvas.Y <= WholeSide*WholeSide {
		return whole
	}
	var tilings []tiling
	if canvas.X*canvas.Y <= largestTile*largestTile {
		tilings = append(tilings, whole)
	}
	for _, side := range []int{512, 384, 256, 128} {
		tilings = append(tilings, newTiling(inside, canvas, image.Pt(min(side, canvas.X), min(side, canvas.Y))))
	}
	return slices.MinFunc(tilings, func(a, b tiling) int { return a.pixels() - b.pixels() })
}

// newTiling keeps each tile that has support away from its faded edges.
func newTiling(inside []float32, canvas, size image.Point) tiling {
	// spans lists where tiles start along an axis, and the part that is each one's own.
	type span struct{ start, from, to int }
	spans := func(side, length int) (all []span) {
		for start, from := 0, 0; ; start, from = start+side-overlap, start+side-overlap/2 {
			if start+side >= length {
				return append(all, span{length - side, from, length})
			}
			all = append(all, span{start, from, start + side - overlap/2})
		}
	}
	t := tiling{size: size}
	for _, rows := range spans(size.Y, canvas.Y) {
		for _, columns := range spans(size.X, canvas.X) {
			for y := rows.from; y < rows.to; y++ {
				if slices.Contains(inside[y*canvas.X+columns.from:y*canvas.X+columns.to], 1) {
					t.corners = append(t.corners, image.Pt(columns.start, rows.start))
					break
				}
			}
		}
	}
	return t
}

// fades returns a tile's weights, and for the canvas 1 over their sum.
func (t tiling) fades(canvas image.Point) (tile, perSum []float32) {
	ramp := func(i, n int) float64 {
		return math.Pow(math.Sin(math.Pi/2*min(1, (float64(min(i, n-1-i))+0.5)/overlap)), 2)
	}
	tile, perSum = make([]float32, t.size.X*t.size.Y), make([]float32, canvas.X*canvas.Y)
	for i := range tile {
		tile[i] = float32(ramp(i%t.size.X, t.size.X) * ramp(i/t.size.X, t.size.Y))
	}
	for _, corner := range t.corners {
		for i, weight := range tile {
			perSum[(corner.Y+i/t.size.X)*canvas.X+corner.X+i%t.size.X] += weight
		}
	}
	for i, sum := range perSum {
		if sum > 0 {
			perSum[i] = 1 / sum
		}
	}
	return tile, perSum
}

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
	limit = max(1, limit)
	batches := max(1, (n+limit-1)/limit)
	return max(1, (n+batches-1)/batches)
}
