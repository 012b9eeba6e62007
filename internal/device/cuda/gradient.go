package cuda

import (
	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/internal/ints"
)

// gradientPlan shares a layer's weights among the warps of kernels/gradient.cu.
type gradientPlan struct {
	rows              int // of cells in a tile
	inTiles, outTiles int // of channels, for a warp
	inWarps, outWarps int // of a block, for each column of taps
	blocks            int // on each multiprocessor
}

func planGradient(l cellLayer) gradientPlan {
	in, out := l.in/channelTile, l.out/channelTile
	p := gradientPlan{rows: 16, inTiles: largestDivisor(in, 2), outTiles: largestDivisor(out, 2), inWarps: 1}
	p.outWarps = largestDivisor(out/p.outTiles, 2)
	if l.side == 1 {
		p.rows, p.outWarps = 8, largestDivisor(out/p.outTiles, 4)
		p.inWarps = largestDivisor(in/p.inTiles, 4)
	}
	p.blocks = max(1, 12/p.warps(l))
	return p
}

func (p gradientPlan) warps(l cellLayer) int { return l.side * p.inWarps * p.outWarps }

func (g *gpu) WeightGradient(dWeights, dBias, x, dy device.Buffer, c device.Conv, s device.Shape) {
	l := cellsOf(c)
	g.weightGradient(planGradient(l), dWeights, dBias, x, dy, l, s)
}

func (g *gpu) weightGradient(p gradientPlan, dWeights, dBias, x, dy device.Buffer, l cellLayer, s device.Shape) {
	m := g.module(l.with(defines{
		"ROWS": p.rows, "IN_TILES": p.inTiles, "OUT_TILES": p.outTiles, "IN_WARPS": p.inWarps, "OUT_WARPS": p.outWarps, "BLOCKS": p.blocks,
	}), "cells.cuh", "gradient.cu")
	in, out := channelTile*p.inTiles*p.inWarps, channelTile*p.outTiles*p.outWarps
	sharedBytes := 2 * (tileBytes(in, p.rows, l.halo()) + tileBytes(out, p.rows, 0))

	cells, tiles := l.stack(s, p.rows)
	parts := l.in / in * (l.out / out)
	splits := max(1, min(tiles, g.multiprocessors*p.blocks/parts, scratchBytes/(4*(l.Weights()+l.out))))
	g.launch(kernel{m, "weight_gradient", 32 * p.warps(l), sharedBytes}, splits*parts, g.scratch, x, dy, cells, tiles)

	const resultsPerBlock = 64
	g.launch(g.kernel("sum_gradients"), ints.CeilDiv(l.Weights()+l.Out, resultsPerBlock),
		dWeights, dBias, g.scratch, int(l.Stencil), l.In, l.Out, splits)
}
