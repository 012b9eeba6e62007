package cpu

import (
	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/internal/ints"
	"github.com/visage/visage/internal/parallel"
)

// A 3×3 convolution runs as Winograd's F(4×4, 3×3), with a quarter of the
// multiplications: a tile of output is Aᵀ[(G·w·Gᵀ) ⊙ (Bᵀ·x·B)]A, and the sum
// over input channels is one matrix product at each of the 36 positions. A job
// takes a block of tiles through all three stages while they are in cache.
const (
	tile      = 4        // the side of a tile of output
	span      = tile + 2 // the side of the input that it depends on
	positions = span * span
)

// The most tiles in a block, and the most input channels in a job of the gradient.
const (
	tileBlock     = 24
	gradientBlock = 64
	gradientDepth = 64
)

// stagger is the distance between positions that hold n numbers each. An odd
// number of cache lines keeps them from competing for one set of the cache.
func stagger(n int) int { return n | line }

// tiling numbers the tiles of a batch of maps, row by row.
type tiling struct {
	device.Shape
	across, down, count int
}

func newTiling(s device.Shape) tiling {
	across, down := ints.CeilDiv(s.Width, tile), ints.CeilDiv(s.Height, tile)
	return tiling{Shape: s, across: across, down: down, count: s.Batch * across * down}
}

// corner is the upper left pixel of a tile.
type corner struct{ item, y, x int }

func (t *tiling) corner(i int) corner {
	return corner{item: i / (t.across * t.down), y: i / t.across % t.down * tile, x: i % t.across * tile}
}

func (t *tiling) next(c corner) corner {
	switch {
	case c.x+tile < t.Width:
		return corner{c.item, c.y, c.x + tile}
	case c.y+tile < t.Height:
		return corner{c.item, c.y + tile, 0}
	}
	return corner{item: c.item + 1}
}

func (t *tiling) pixel(item, y, x int) int { return (item*t.Height+y)*t.Width + x }

// eachRow visits the runs of pixels in the tiles [lo, hi), moved down by some rows.
func (t *tiling) eachRow(lo, hi, down int, visit func(pixel, n int)) {
	for lo < hi {
		at := t.corner(lo)
		tiles := min(hi-lo, t.across-at.x/tile)
		for y := at.y + down; y < min(at.y+down+tile, t.Height); y++ {
			visit(t.pixel(at.item, y, at.x), min(tiles*tile, t.Width-at.x))
		}
		lo += tiles
	}
}

// source is a feature map whose tiles, with a halo of pixels around them, go
// through a transform.
type source struct {
	values         []float32
	channels, halo int
	transform      transform
	lowest, depth  int // the range of channels to take
}

// load transforms n tiles into dst[position][tile][channel], with stride
// between positions. Tiles that cross an edge are first padded in edge.
func (t *tiling) load(dst []float32, stride int, s *source, first, n int, edge []float32) {
	side, at := tile+2*s.halo, t.corner(first)
	for i := range n {
		y, x := at.y-s.halo, at.x-s.halo
		if y >= 0 && x >= 0 && y+side <= t.Height && x+side <= t.Width {
			src := s.values[t.pixel(at.item, y, x)*s.channels+s.lowest:]
			s.transform(dst[i*s.depth:], src, span*stride, stride, t.Width*s.channels, s.channels, s.depth)
		} else {
			t.pad(edge, s, at.item, y, x, side)
			s.transform(dst[i*s.depth:], edge, span*stride, stride, side*s.depth, s.depth, s.depth)
		}
		at = t.next(at)
	}
}

// pad copies a square of pixels to dst, with zeros for those beyond the map.
func (t *tiling) pad(dst []float32, s *source, item, y, x, side int) {
	clear(dst[:side*side*s.depth])
	left, right := max(x, 0), min(x+side, t.Width)
	for row := max(y, 0); row < min(y+side, t.Height); row++ {
		to, from := dst[((row-y)*side+left-x)*s.depth:], s.values[t.pixel(item, row, left)*s.channels+s.lowest:]
		if s.depth == s.channels {
			copy(to, from[:(right-left)*s.depth])
			continue
		}
		for i := range right - left {
			copy(to[i*s.depth:], from[i*s.channels:][:s.depth])
		}
	}
}

func (p *processor) packWinograd(dst []float32, w weightView, c device.Conv) {
	n, stride := c.In*line, stagger(c.In*c.Out)
	p.spread(c.Out/line, func(panel int, worker *worker) {
		taps := worker.take(9 * stagger(n))
		for tap := range 9 {
			w.panel(taps[tap*stagger(n):], tap, panel*line, c.In)
		}
		p.transformWeights(dst[panel*n:], taps, span*stride, stride, 3*stagger(n), stagger(n), n)
	})
}

func (p *processor) convolveWinograd(dst, x, packed []float32, c device.Conv, s device.Shape, e *epilogue) {
	t, widest := newTiling(s), max(c.In, c.Out)
	input := source{values: x, channels: c.In, halo: 1, transform: p.transformInput, depth: c.In}
	stride := stagger(tileBlock * widest)
	p.spreadBlocks(t.count, tileBlock, func(first, n, end int, w *worker) {
		space := w.take(positions*widest + (positions+1)*stride)
		// Each position's products overwrite the inputs of the one before.
		edge, products := carve(&space, positions*widest), space
		inputs := products[stride:]
		t.load(inputs, stride, &input, first, n, edge)
		w.begin(c.In, p.lanes)
		t.eachRow(first, first+n, 0, func(pixel, n int) { w.expectOutput(dst, e, pixel*c.Out, n*c.Out) })
		t.eachRow(first+n, min(first+2*n, end), 1, func(pixel, n int) { w.expect(x, pixel*c.In, n*c.In) })
		for i := range positions {
			p.multiply(products[i*stride:], inputs[i*stride:], packed[i*stagger(c.In*c.Out):],
				n, c.Out, c.In, c.Out, c.In, 1, c.In*line, line, false, w.portion(i, positions))
		}
		at := t.corner(first)
		for i := range n {
			p.storeTile(dst, products[i*c.Out:], stride, &t, at, c.Out, e, edge)
			at = t.next(at)
		}
	})
}

// storeTile turns a tile's products into finished pixels.
func (p *processor) storeTile(dst, products []float32, stride int, t *tiling, at corner, channels int, e *epilogue, edge []float32) {
	start, row := t.pixel(at.item, at.y, at.x)*channels, t.Width*channels
	if at.y+tile <= t.Height && at.x+tile <= t.Width {
		n := (tile-1)*row + tile*channels
		p.transformOutput(dst[start:start+n], products, row, channels, span*stride, stride, channels,
			e.bias, part(e.residual, start, n), part(e.gate, start, n), e.floor)
		return
	}
	p.transformOutput(edge, products, tile*channels, channels, span*stride, stride, channels, zeros, nil, nil, noFloor)
	for y := range min(tile, t.Height-at.y) {
		p.store(dst, start+y*row, edge[y*tile*channels:], e, min(tile, t.Width-at.x), channels)
	}
}

// gradientWinograd runs the forward pass's stages in reverse: the gradient is
// Gᵀ[Σ (Bᵀ·x·B) ⊙ (A·dy·Aᵀ)]G, summed over tiles. A job takes one share of
// the tiles and one group of input channels, so that its sums stay in cache.
func (p *processor) gradientWinograd(x, dy []float32, c device.Conv, s device.Shape) []float32 {
	t, widest := newTiling(s), max(c.In, c.Out)
	groups, workers := ints.CeilDiv(c.In, gradientDepth), parallel.Workers()
	group := ints.CeilDiv(c.In, groups*line) * line
	count := 1 // of shares, each of which costs a copy of the sums
	for count*groups%workers != 0 && count < t.count/8 {
		count++
	}
	size := c.Weights() + c.Out
	shares := p.shared.take(count * size)
	xStride, dyStride, sumStride := stagger(gradientBlock*group), stagger(gradientBlock*c.Out), stagger(group*c.Out)
	p.spread(count*groups, func(job int, w *worker) {
		space := w.take(positions * (widest + xStride + dyStride + sumStride))
		edge, xs, dys, sums := carve(&space, positions*widest), carve(&space, positions*xStride), carve(&space, positions*dyStride), space
		share, lowest := job/groups, job%groups*group
		depth, out := min(group, c.In-lowest), shares[share*size:][:size]
		input := source{values: x, channels: c.In, halo: 1, transform: p.transformInput, lowest: lowest, depth: depth}
		output := source{values: dy, channels: c.Out, transform: p.adjointOutput, depth: c.Out}
		lo, hi := share*t.count/count, (share+1)*t.count/count
		for first := lo; first < hi; first += gradientBlock {
			n := min(gradientBlock, hi-first)
			t.load(xs, xStride, &input, first, n, edge)
			t.load(dys, dyStride, &output, first, n, edge)
			w.begin(n, p.lanes)
			t.eachRow(first+n, min(first+2*n, hi), 0, func(pixel, n int) {
				w.expect(x, (pixel+t.Width)*c.In, n*c.In)
				w.expect(dy, pixel*c.Out, n*c.Out)
			})
			for i := range positions {
				p.multiply(sums[i*sumStride:], xs[i*xStride:], dys[i*dyStride:], depth, c.Out, n, c.Out, 1, depth, line, c.Out, first > lo, w.portion(i, positions))
			}
			if lowest == 0 { // position (1, 1) holds the plain sum of a tile
				p.sumRows(out[c.Weights():], dys[(span+1)*dyStride:], n, first > lo)
			}
		}
		p.adjointWeights(out[lowest*c.Out:], sums, 3*c.In*c.Out, c.In*c.Out, span*sumStride, sumStride, depth*c.Out)
	})
	return shares
}
