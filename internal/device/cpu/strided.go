package cpu

import (
	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/internal/ints"
	"github.com/visage/visage/internal/parallel"
)

// Down and Up map between a pixel of a coarse map and a 2×2 patch of a fine
// one, so they are products with a matrix of 4·In × Out or In × 4·Out.

// patchBlock is the number of coarse pixels that are multiplied at once.
const patchBlock = 48

func (p *processor) packStrided(dst []float32, w weightView, c device.Conv) {
	panels := c.Out / line
	p.spread(panels, func(panel int, _ *worker) {
		for tap := range 4 {
			at := panel*4 + tap
			if c.Stencil == device.Up {
				at = tap*panels + panel
			}
			w.panel(dst[at*c.In*line:], tap, panel*line, c.In)
		}
	})
}

// gatherPatches copies the patches under n coarse pixels to dst[pixel][a][b][channel].
func gatherPatches(dst, fine []float32, first, n, coarseWidth, channels int) {
	pair := 2 * channels
	eachPatchRow(first, first+n, coarseWidth, func(pixel, n, a, at int) {
		for i := range n {
			copy(dst[(2*(pixel-first+i)+a)*pair:], fine[at*channels+i*pair:][:pair])
		}
	})
}

// eachPatchRow visits the runs of fine pixels under the coarse pixels [lo, hi).
// Each lies in row a of the patches of n coarse pixels, from pixel on.
func eachPatchRow(lo, hi, coarseWidth int, visit func(pixel, n, a, fine int)) {
	for pixel := lo; pixel < hi; {
		n := min(hi-pixel, coarseWidth-pixel%coarseWidth)
		for a := range 2 {
			visit(pixel, n, a, 4*pixel-2*(pixel%coarseWidth)+2*a*coarseWidth)
		}
		pixel += n
	}
}

func (f *forecast) expectPatches(fine []float32, lo, hi, coarseWidth, channels int) {
	eachPatchRow(lo, hi, coarseWidth, func(_, n, _, at int) { f.expect(fine, at*channels, 2*n*channels) })
}

func (p *processor) convolveDown(dst, x, packed []float32, c device.Conv, s device.Shape, e *epilogue) {
	coarse, depth := c.Output(s), 4*c.In
	p.spreadBlocks(coarse.Len(), patchBlock, func(first, n, end int, w *worker) {
		space := w.take(patchBlock * (depth + c.Out))
		patches, sums := carve(&space, n*depth), space
		gatherPatches(patches, x, first, n, coarse.Width, c.In)
		w.begin(depth, p.lanes)
		w.expectOutput(dst, e, first*c.Out, n*c.Out)
		w.expectPatches(x, first+n, min(first+2*n, end), coarse.Width, c.In)
		p.multiply(sums, patches, packed, n, c.Out, depth, c.Out, depth, 1, depth*line, line, false, w.pieces)
		p.store(dst, first*c.Out, sums, e, n, c.Out)
	})
}

func (p *processor) convolveUp(dst, x, packed []float32, c device.Conv, s device.Shape, e *epilogue) {
	pair := 2 * c.Out
	p.spreadBlocks(s.Len(), patchBlock, func(first, n, end int, w *worker) {
		sums := w.take(2 * patchBlock * pair) // [a][pixel][b][channel]
		w.begin(c.In, p.lanes)
		w.expect(x, (first+n)*c.In, min(n, end-first-n)*c.In)
		eachPatchRow(first, first+n, s.Width, func(_, n, _, at int) { w.expectOutput(dst, e, at*c.Out, n*pair) })
		for a := range 2 {
			p.multiply(sums[a*n*pair:], x[first*c.In:], packed[a*pair*c.In:], n, pair, c.In, pair, c.In, 1, c.In*line, line, false, w.portion(a, 2))
		}
		eachPatchRow(first, first+n, s.Width, func(pixel, run, a, at int) {
			p.store(dst, at*c.Out, sums[(a*n+pixel-first)*pair:], e, 2*run, c.Out)
		})
	})
}

func (p *processor) gradientStrided(x, dy []float32, c device.Conv, s device.Shape) []float32 {
	coarse, fineChannels := s, c.Out
	fineMap, coarseMap, coarseChannels := dy, x, c.In
	if c.Stencil == device.Down {
		coarse, fineChannels = c.Output(s), c.In
		fineMap, coarseMap, coarseChannels = x, dy, c.Out
	}
	count, size := min(parallel.Workers(), ints.CeilDiv(coarse.Len(), patchBlock)), c.Weights()+c.Out
	shares := p.shared.take(count * size)
	p.spread(count, func(share int, w *worker) {
		patches := w.take(patchBlock * 4 * fineChannels)
		dWeights, dBias := shares[share*size:][:c.Weights()], shares[share*size:][c.Weights():size]
		lo, hi := share*coarse.Len()/count, (share+1)*coarse.Len()/count
		for first := lo; first < hi; first += patchBlock {
			n, more := min(patchBlock, hi-first), first > lo
			gatherPatches(patches, fineMap, first, n, coarse.Width, fineChannels)
			w.begin(n, p.lanes)
			next := min(first+2*n, hi)
			w.expectPatches(fineMap, first+n, next, coarse.Width, fineChannels)
			w.expect(coarseMap, (first+n)*coarseChannels, (next-first-n)*coarseChannels)
			if c.Stencil == device.Down {
				p.multiply(dWeights, patches, part(dy, first*c.Out, n*c.Out), 4*c.In, c.Out, n, c.Out, 1, 4*c.In, line, c.Out, more, w.pieces)
				p.sumRows(dBias, dy[first*c.Out:], n, more)
				continue
			}
			for tap := range 4 {
				p.multiply(dWeights[tap*c.In*c.Out:], part(x, first*c.In, n*c.In), patches[tap*c.Out:], c.In, c.Out, n, c.Out, 1, c.In, line, 4*c.Out, more, w.portion(tap, 4))
			}
			p.sumRows(dBias, patches, 4*n, more)
		}
	})
	return shares
}
