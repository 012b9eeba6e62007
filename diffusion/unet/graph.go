package unet

import (
	"fmt"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/visage/visage/internal/device"
)

// graph is the network for batches of one shape.
type graph struct {
	*gorgonia.ExprGraph
	arena      *device.Arena
	bound      map[*gorgonia.Node]device.Buffer
	parameters gorgonia.Nodes // one for each layer
	raw        *gorgonia.Node // the last feature map
	packs      []func()       // each rearranges one layer's weights for the kernels
}

// featureMap is a node and what gorgonia does not know of it.
type featureMap struct {
	node      *gorgonia.Node
	shape     device.Shape
	rectified bool
}

func newGraph(arena *device.Arena, a Architecture, weights, z device.Buffer, guides [Guides]device.Buffer, s device.Shape) *graph {
	g := &graph{ExprGraph: gorgonia.NewGraph(), arena: arena, bound: map[*gorgonia.Node]device.Buffer{}}
	cells := device.Shape{Batch: s.Batch, Height: s.Height / 2, Width: s.Width / 2}
	features := &kernelOp{
		name: "features",
		size: cells.Len() * device.PixelChannels,
		run:  func(out device.Buffer, in []device.Buffer) { arena.Device.Features(out, in[0], s) },
	}
	first := featureMap{node: features.apply(g.input("z", z)), shape: cells}
	var stacks [guideStacks]featureMap
	for i := range stacks {
		if !a.Conditional {
			break
		}
		stack := &kernelOp{name: fmt.Sprint("stack", i), size: features.size}
		stack.run = func(out device.Buffer, _ []device.Buffer) { arena.Device.Stack(out, [4]device.Buffer(guides[4*i:]), s) }
		stacks[i] = featureMap{node: stack.apply(g.input(fmt.Sprint("guides", i), guides[4*i])), shape: cells}
	}
	g.raw = wire(a, first, stacks, func(l layer, x, residual featureMap) featureMap {
		return g.convolve(l, weights.Slice(l.offset, l.end()), x, residual)
	}).node
	g.bound[g.raw] = arena.Alloc(device.Feature, features.size)
	return g
}

func (g *graph) input(name string, b device.Buffer) *gorgonia.Node {
	n := gorgonia.NewVector(g.ExprGraph, tensor.Float32, gorgonia.WithName(name), gorgonia.WithShape(b.Len))
	g.bound[n] = b
	return n
}

// packed returns a buffer that pack keeps filled with l's weights.
func (g *graph) packed(l layer, parameters device.Buffer, adjoint bool) device.Buffer {
	d, conv := g.arena.Device, l.Conv
	if adjoint {
		conv = conv.Adjoint()
	}
	b := g.arena.Alloc(d.PackedSize(conv))
	g.packs = append(g.packs, func() { d.Pack(b, parameters.Slice(0, l.Weights()), l.Conv, adjoint) })
	return b
}

func (g *graph) pack() {
	for _, pack := range g.packs {
		pack()
	}
}

// convolve adds layer l to the graph.
func (g *graph) convolve(l layer, parameters device.Buffer, x, residual featureMap) featureMap {
	packed, output := g.packed(l, parameters, false), l.Output(x.shape)
	op := &kernelOp{name: l.name, size: output.Len() * l.Out}
	op.run = func(out device.Buffer, in []device.Buffer) {
		e := device.Epilogue{Bias: in[1].Slice(l.Weights(), in[1].Len), Rectify: l.rectify}
		if residual.node != nil {
			e.Residual = in[2]
		}
		g.arena.Device.Convolve(out, in[0], packed, l.Conv, x.shape, e)
	}
	op.gradients = func(inputs gorgonia.Nodes, grad *gorgonia.Node) gorgonia.Nodes {
		all := gorgonia.Nodes{g.inputGradient(l, parameters, x, grad), g.parameterGradient(l, x, grad), grad}
		return all[:len(inputs)]
	}

	node := g.input(l.name+".parameters", parameters)
	g.parameters = append(g.parameters, node)
	inputs := gorgonia.Nodes{x.node, node}
	if residual.node != nil {
		inputs = append(inputs, residual.node)
	}
	return featureMap{node: op.apply(inputs...), shape: output, rectified: l.rectify}
}

// inputGradient carries grad back through l. If x is rectified, the same
// kernel carries it through the rectifier too, so a rectifying layer always
// gets the gradient of its output before rectification.
func (g *graph) inputGradient(l layer, parameters device.Buffer, x featureMap, grad *gorgonia.Node) *gorgonia.Node {
	packed := g.packed(l, parameters, true)
	op := &kernelOp{name: l.name + ".input-gradient", size: x.shape.Len() * l.In}
	op.run = func(out device.Buffer, in []device.Buffer) {
		var e device.Epilogue
		if x.rectified {
			e.Gate = in[1]
		}
		g.arena.Device.Convolve(out, in[0], packed, l.Adjoint(), l.Output(x.shape), e)
	}
	if x.rectified {
		return op.apply(grad, x.node)
	}
	return op.apply(grad)
}

func (g *graph) parameterGradient(l layer, x featureMap, grad *gorgonia.Node) *gorgonia.Node {
	op := &kernelOp{name: l.name + ".parameter-gradient", size: l.end() - l.offset}
	op.run = func(out device.Buffer, in []device.Buffer) {
		g.arena.Device.WeightGradient(out.Slice(0, l.Weights()), out.Slice(l.Weights(), out.Len), in[0], in[1], l.Conv, x.shape)
	}
	return op.apply(x.node, grad)
}
