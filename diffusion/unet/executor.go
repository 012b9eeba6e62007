package unet

import (
	"slices"
	"strings"

	"gorgonia.org/gorgonia"

	"github.com/visage/visage/internal/device"
)

// compile returns a function that calls the kernels that the outputs need, in
// order. Nodes in bound use those buffers; the others are feature maps, which
// share buffers once their last reader has run.
func compile(arena *device.Arena, outputs gorgonia.Nodes, bound map[*gorgonia.Node]device.Buffer) func() {
	order, readers := dependencyOrder(outputs)
	pool := featurePool{arena: arena}
	held := map[*gorgonia.Node]device.Buffer{}
	buffer := func(n *gorgonia.Node) device.Buffer {
		if b, ok := bound[n]; ok {
			return b
		}
		return held[n].Slice(0, n.Shape().TotalSize())
	}

	var calls []func()
	for _, n := range order {
		if _, ok := bound[n]; !ok {
			held[n] = pool.take(n.Shape().TotalSize())
		}
		out, run := buffer(n), kernelOf(arena.Device, n)
		var in []device.Buffer
		for _, input := range inputsOf(n) {
			in = append(in, buffer(input))
			readers[input]--
			if b, ok := held[input]; ok && readers[input] == 0 {
				pool.idle = append(pool.idle, b)
			}
		}
		calls = append(calls, func() { run(out, in) })
	}
	return func() {
		for _, call := range calls {
			call()
		}
	}
}

// kernelOf returns the kernel that computes n. The only op that is not ours
// is the sum with which gorgonia joins the gradients of a value used twice.
func kernelOf(d device.Device, n *gorgonia.Node) func(out device.Buffer, in []device.Buffer) {
	if op, ok := n.Op().(*kernelOp); ok {
		return op.run
	}
	if !strings.HasPrefix(n.Op().String(), "+") {
		panic("unet: no kernel for " + n.Op().String())
	}
	return func(out device.Buffer, in []device.Buffer) { d.Add(out, in[0], in[1]) }
}

// dependencyOrder lists the computed nodes under outputs, inputs first, and
// counts each node's readers.
func dependencyOrder(outputs gorgonia.Nodes) (order gorgonia.Nodes, readers map[*gorgonia.Node]int) {
	readers = map[*gorgonia.Node]int{}
	seen := map[*gorgonia.Node]bool{}
	var visit func(n *gorgonia.Node)
	visit = func(n *gorgonia.Node) {
		if seen[n] || n.Op() == nil {
			return
		}
		seen[n] = true
		for _, input := range inputsOf(n) {
			readers[input]++
			visit(input)
		}
		order = append(order, n)
	}
	for _, n := range outputs {
		visit(n)
	}
	return order, readers
}

func inputsOf(n *gorgonia.Node) gorgonia.Nodes {
	var inputs gorgonia.Nodes
	for edges := n.Graph().From(n.ID()); edges.Next(); {
		inputs = append(inputs, edges.Node().(*gorgonia.Node))
	}
	return inputs
}

// featurePool reuses the buffers of feature maps.
type featurePool struct {
	arena *device.Arena
	idle  []device.Buffer
}

// take returns the smallest idle buffer of at least n elements, or a new one.
func (p *featurePool) take(n int) device.Buffer {
	slices.SortStableFunc(p.idle, func(a, b device.Buffer) int { return a.Len - b.Len })
	i := slices.IndexFunc(p.idle, func(b device.Buffer) bool { return b.Len >= n })
	if i < 0 {
		return p.arena.Alloc(device.Feature, n)
	}
	b := p.idle[i]
	p.idle = slices.Delete(p.idle, i, i+1)
	return b
}
