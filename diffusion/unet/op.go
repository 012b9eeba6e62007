package unet

import (
	"errors"
	"hash"
	"hash/crc32"
	"slices"

	"github.com/chewxy/hm"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/visage/visage/internal/device"
)

// kernelOp is a gorgonia op that stands for one call of a device kernel. To
// gorgonia, every value is a flat vector.
type kernelOp struct {
	name string // unique in a graph, since gorgonia merges ops that look alike
	size int    // of the output
	run  func(out device.Buffer, in []device.Buffer)
	// gradients maps the output's gradient to those of the inputs. It is nil
	// where nothing is differentiated.
	gradients func(inputs gorgonia.Nodes, grad *gorgonia.Node) gorgonia.Nodes
	arity     int
}

var _ gorgonia.SDOp = (*kernelOp)(nil)

// apply adds op to the graph of its inputs. Only a mistake in this package
// can make that fail.
func (op *kernelOp) apply(inputs ...*gorgonia.Node) *gorgonia.Node {
	op.arity = len(inputs)
	return gorgonia.Must(gorgonia.ApplyOp(op, inputs...))
}

func (op *kernelOp) Arity() int { return op.arity }

func (op *kernelOp) Type() hm.Type {
	vector := gorgonia.TensorType{Dims: 1, Of: tensor.Float32}
	return hm.NewFnType(slices.Repeat([]hm.Type{vector}, op.arity+1)...)
}

func (op *kernelOp) InferShape(...gorgonia.DimSizer) (tensor.Shape, error) {
	return tensor.Shape{op.size}, nil
}

func (op *kernelOp) DiffWRT(inputs int) []bool {
	return slices.Repeat([]bool{op.gradients != nil}, inputs)
}

func (op *kernelOp) SymDiff(inputs gorgonia.Nodes, _, grad *gorgonia.Node) (gorgonia.Nodes, error) {
	return op.gradients(inputs, grad), nil
}

// Do refuses: gorgonia's machines hold values in Go's memory, not a device's.
func (op *kernelOp) Do(...gorgonia.Value) (gorgonia.Value, error) {
	return nil, errors.ErrUnsupported
}

func (op *kernelOp) ReturnsPtr() bool      { return false }
func (op *kernelOp) CallsExtern() bool     { return false }
func (op *kernelOp) OverwritesInput() int  { return -1 }
func (op *kernelOp) WriteHash(h hash.Hash) { _, _ = h.Write([]byte(op.name)) }
func (op *kernelOp) Hashcode() uint32      { return crc32.ChecksumIEEE([]byte(op.name)) }
func (op *kernelOp) String() string        { return op.name }
