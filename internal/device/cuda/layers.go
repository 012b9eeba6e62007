package cuda

import (
	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/internal/ints"
)

// each launches a general kernel with at least the given number of threads.
func (g *gpu) each(name string, threads int, arguments ...any) {
	g.launch(g.kernel(name), ints.CeilDiv(threads, generalThreads), arguments...)
}

func (g *gpu) Features(dst, z device.Buffer, s device.Shape) {
	g.each("features", s.Len()/4, dst, z, s.Height, s.Width, s.Len()/4)
}

func (g *gpu) Stack(dst device.Buffer, images [4]device.Buffer, s device.Shape) {
	g.each("stack", s.Len(), dst, images[0], images[1], images[2], images[3], s.Width, s.Len())
}

func (g *gpu) Estimate(mean, deviation, raw, z device.Buffer, s device.Shape) {
	g.each("estimate", s.Len()/2, mean, deviation, raw, z, s.Width, s.Len()/2)
}

func (g *gpu) Loss(loss, dRaw, raw, z, clean, weight device.Buffer, s device.Shape) {
	length := s.Height * s.Width
	const effort = 8 // a pixel of the loss against a number of a plain sum
	g.sumItems(loss, s.Batch, effort*length, func(chunks int) {
		g.launch(g.kernel("loss"), s.Batch*chunks, loss, g.scratch, dRaw, raw, z, clean, weight, s.Width, length, chunks)
	})
}

func (g *gpu) Add(dst, a, b device.Buffer) {
	g.each("add", ints.CeilDiv(dst.Len, 8), dst, a, b, dst.Len, aligned(dst, a, b))
}

func (g *gpu) Adam(state device.AdamState, h device.AdamSettings) {
	g.each("adam", state.Weights.Len, state.Weights, state.Gradient, state.Mean, state.Square, state.Average,
		state.SquaredNorm, state.Rate, state.AverageRate, h, state.Weights.Len)
}
