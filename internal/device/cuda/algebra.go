package cuda

import (
	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/internal/ints"
)

const (
	combineChunk = 4096 // numbers that one block combines
	sumChunk     = 8192 // numbers that one block sums, at least
	maxSumChunks = generalThreads
)

// aligned tells whether the buffers can be read 16 bytes at a time.
func aligned(buffers ...device.Buffer) bool {
	for _, b := range buffers {
		if b.Address%16 != 0 {
			return false
		}
	}
	return true
}

// operand and terms mirror Operand and Terms in algebra.cu.
type (
	operand struct{ Address, Stride uint64 }
	terms   struct {
		Operands [device.MaxTerms][4]operand
		Gains    [device.MaxTerms]float32
	}
)

// operandOf describes b, whose items have the given length.
func operandOf(b device.Buffer, length int) operand {
	if b.Len <= length {
		length = 0
	}
	return operand{b.Address, uint64(length)}
}

func (g *gpu) Combine(dst device.Buffer, batch int, sum ...device.Term) {
	length := dst.Len / batch
	vectors := length%4 == 0 && aligned(dst)
	var all terms
	for i, t := range sum {
		all.Operands[i] = [4]operand{operandOf(t.Num, 1), operandOf(t.Den, 1), operandOf(t.X, length), operandOf(t.Y, length)}
		all.Gains[i] = t.Gain
		vectors = vectors && aligned(t.X, t.Y)
	}
	name := "combine_four"
	if len(sum) <= 2 {
		name = "combine_two"
	}
	chunks := ints.CeilDiv(length, combineChunk)
	g.launch(g.kernel(name), batch*chunks, dst, all, length, chunks, vectors)
}

// sumItems calls launch with the number of blocks for each item, and adds up
// what they leave. That number depends on the items' length alone, so a sum
// does not change with the batch.
func (g *gpu) sumItems(dst device.Buffer, batch, length int, launch func(chunks int)) {
	chunks := max(1, min(length/sumChunk, maxSumChunks))
	launch(chunks)
	if chunks > 1 {
		g.launch(g.kernel("sum_chunks"), batch, dst, g.scratch, chunks)
	}
}

func (g *gpu) Dot(dst, a, b device.Buffer) {
	length := a.Len / dst.Len
	g.sumItems(dst, dst.Len, length, func(chunks int) {
		g.launch(g.kernel("dot"), dst.Len*chunks, dst, g.scratch, a, b, length, chunks, length%4 == 0 && aligned(a, b))
	})
}

func (g *gpu) InverseRoot(dst, src device.Buffer) { g.each("inverse_root", dst.Len, dst, src, dst.Len) }

func (g *gpu) Paste(dst, src device.Buffer, r device.Rectangle) {
	g.each("paste", r.Width*r.Height, dst, src, r.Width, r.Height, r.DstStride, r.SrcStride, r.Add, r.MirrorX, r.MirrorY)
}

func (g *gpu) Noise(dst, keys device.Buffer) {
	batch := keys.Len / 2
	length := dst.Len / batch
	chunks := ints.CeilDiv(length, combineChunk)
	g.launch(g.kernel("noise"), batch*chunks, dst, keys, length, chunks)
}
