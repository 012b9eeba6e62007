package cuda

import "github.com/visage/visage/internal/device"

// convolvePlan shares a layer among the warps of kernels/convolve.cu.
type convolvePlan struct {
	rows, tiles            int // of a warp: rows of cells, and tiles of output channels
	rowWarps, channelWarps int // of a block
	blocks                 int // that a multiprocessor's registers must hold
	ahead                  int // tiles of weights in flight; it divides those of 16 input channels
}

// patchBytes is the shared memory that a block should stay under, so that
// several run at once and hide each other's waits for memory.
const patchBytes = 52 << 10

func planConvolve(l cellLayer) convolvePlan {
	p := convolvePlan{rows: 8, tiles: 2}
	if l.out/channelTile%2 != 0 {
		p.tiles = largestDivisor(l.out/channelTile, 3)
	}
	p.channelWarps = largestDivisor(l.out/channelTile/p.tiles, 4)
	p.rowWarps = max(2, 4/p.channelWarps)
	for p.sharedBytes(l) > patchBytes && p.rows > 2 {
		if p.rowWarps > 1 {
			p.rowWarps /= 2
		} else {
			p.rows /= 2
		}
	}
	warps := 16 // of 128 registers a thread
	if p.tiles > 2 {
		warps = 12
	}
	p.blocks = warps / (p.rowWarps * p.channelWarps)
	p.ahead = largestDivisor(l.side*l.side*p.tiles, 3)
	return p
}

func (p convolvePlan) sharedBytes(l cellLayer) int {
	return tileBytes(l.in, p.rows*p.rowWarps, l.halo())
}

func (g *gpu) PackedSize(c device.Conv) (device.Kind, int) { return device.Feature, c.Weights() }

func (g *gpu) Pack(dst, weights device.Buffer, c device.Conv, adjoint bool) {
	if adjoint {
		c = c.Adjoint()
	}
	g.each("pack", c.Weights()/2, dst, weights, int(c.Stencil), c.In, c.Out, planConvolve(cellsOf(c)).tiles, adjoint)
}

func (g *gpu) Convolve(dst, x, packed device.Buffer, c device.Conv, s device.Shape, e device.Epilogue) {
	l := cellsOf(c)
	g.convolve(planConvolve(l), dst, x, packed, l, s, e)
}

func (g *gpu) convolve(p convolvePlan, dst, x, packed device.Buffer, l cellLayer, s device.Shape, e device.Epilogue) {
	m := g.module(l.with(defines{
		"ROWS": p.rows, "TILES": p.tiles, "ROW_WARPS": p.rowWarps, "CHANNEL_WARPS": p.channelWarps, "BLOCKS": p.blocks,
		"AHEAD": p.ahead,
	}), "cells.cuh", "convolve.cu")
	cells, tiles := l.stack(s, p.rows*p.rowWarps)
	g.launch(kernel{m, "convolve", 32 * p.rowWarps * p.channelWarps, p.sharedBytes(l)}, tiles,
		dst, x, packed, cells, e.Bias, e.Rectify, e.Residual, e.Gate)
}
