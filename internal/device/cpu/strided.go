package cpu

import (
	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/internal/parallel"
)

// Down and Up map between a pixel of a coarse map and a 2×2 patch of a fine
// one, so they are products with a matrix of 4·In × Out or In × 4·Out.

// patchBlock is the number of coarse pixels that are multiplied at once.
const patchBlock = 48

func (p *processor) packStrided(dst []float32, w weightView, c device.Conv) {
	panels := c.Out / line
	parallel.For(panels, func(_, panel int) {
		for tap := range 4 {
			at := panel*4 + tap
			if c.Stencil == device.Up {
				at = tap*panels + panel
			}
			w.panel(dst[at*c.In*line:], tap, panel*line, c.In)
		}
	})
}

// patchStart is the upper left pixel of the fine map under a coarse pixel.
func patchStart(pixel, coarseWidth int) int { return 4*pixel - 2*(pixel%coarseWidth) }

// gatherPatches copies the patches under n coarse pixels to dst[pixel][a][b][channel].
func gatherPatches(dst, fine []float32, first, n, coarseWidth, channels int) {
	pair := 2 * channels
	for i := range n {
		src := fine[patchStart(first+i, coarseWidth)*channels:]
		copy(dst[2*i*pair:], src[:pair])
		copy(dst[(2*i+1)*pair:], src[coarseWidth*pair:][:pair])
	}
}

func (p *processor) convolveDown(dst, x, packed []float32, c device.Conv, s device.Shape, e *epilogue) {
	coarse, depth := c.Output(s), 4*c.In
	p.spread(ceilDiv(coarse.Len(), patchBlock), patchBlock*(depth+c.Out), func(block int, space []float32) {
		first := block * patchBlock
		n := min(patchBlock, coarse.Len()-first)
		patches, sums := carve(&space, n*depth), space
		gatherPatches(patches, x, first, n, coarse.Width, c.In)
		p.multiply(sums, patches, packed, n, c.Out, depth, c.Out, depth, 1, depth*line, line, false)
		p.store(dst, first*c.Out, sums, e, n, c.Out)
	})
}

func (p *processor) convolveUp(dst, x, packed []float32, c device.Conv, s device.Shape, e *epilogue) {
	pair := 2 * c.Out
	p.spread(ceilDiv(s.Len(), patchBlock), patchBlock*pair, func(block int, sums []float32) {
		first := block * patchBlock
		n := min(patchBlock, s.Len()-first)
		for a := range 2 {
			p.multiply(sums, x[first*c.In:], packed[a*pair*c.In:], n, pair, c.In, pair, c.In, 1, c.In*line, line, false)
			for i := 0; i < n; {
				inRow := min(n-i, s.Width-(first+i)%s.Width)
				p.store(dst, (patchStart(first+i, s.Width)+2*a*s.Width)*c.Out, sums[i*pair:], e, 2*inRow, c.Out)
				i += inRow
			}
		}
	})
}

func (p *processor) gradientStrided(x, dy []float32, c device.Conv, s device.Shape) []float32 {
	coarse, fineChannels := s, c.Out
	if c.Stencil == device.Down {
		coarse, fineChannels = c.Output(s), c.In
	}
	count, size := min(parallel.Workers(), ceilDiv(coarse.Len(), patchBlock)), c.Weights()+c.Out
	shares := p.shared.take(count * size)
	p.spread(count, patchBlock*4*fineChannels, func(share int, patches []float32) {
		dWeights, dBias := shares[share*size:][:c.Weights()], shares[share*size:][c.Weights():size]
		lo, hi := share*coarse.Len()/count, (share+1)*coarse.Len()/count
		for first := lo; first < hi; first += patchBlock {
			n, more := min(patchBlock, hi-first), first > lo
			if c.Stencil == device.Down {
				gatherPatches(patches, x, first, n, coarse.Width, c.In)
				p.multiply(dWeights, patches, part(dy, first*c.Out, n*c.Out), 4*c.In, c.Out, n, c.Out, 1, 4*c.In, line, c.Out, more)
				p.sumRows(dBias, dy[first*c.Out:], n, more)
				continue
			}
			gatherPatches(patches, dy, first, n, coarse.Width, c.Out)
			for tap := range 4 {
				p.multiply(dWeights[tap*c.In*c.Out:], part(x, first*c.In, n*c.In), patches[tap*c.Out:], c.In, c.Out, n, c.Out, 1, c.In, line, 4*c.Out, more)
			}
			p.sumRows(dBias, patches, 4*n, more)
		}
	})
	return shares
}
