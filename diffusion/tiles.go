package diffusion

import (
	"image"
	"math"
	"slices"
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
