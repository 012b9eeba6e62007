package unet

import (
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/visage/visage/internal/device"
)

// Denoiser prepares the forward pass for batches of shape s, whose sides are
// multiples of m.Multiple(). The function it returns reads z, an image plus
// noise of deviation 1, and writes the clean image's mean and deviation. The
// caller checks arena.Err first.
func (m *Model) Denoiser(arena *device.Arena, s device.Shape, mean, deviation, z device.Buffer) func() {
	g := newGraph(arena, m.Architecture, arena.From(m.Weights), z, s)
	forward := compile(arena, gorgonia.Nodes{g.raw}, g.bound)
	if arena.Err() == nil {
		g.pack()
	}
	return func() {
		forward()
		arena.Device.Estimate(mean, deviation, g.bound[g.raw], z, s)
	}
}

// Lesson is what one training step reads and writes on a device.
type Lesson struct {
	Shape             device.Shape
	Noisy, Clean      device.Buffer // images in units of the noise
	Weights, Gradient device.Buffer // laid out as Model.Weights
	Loss              device.Buffer // summed over each image's pixels
}

// Backpropagation prepares the forward and backward passes. The function it
// returns writes the lesson's Loss, and the Gradient of its sum. The caller
// checks arena.Err first.
func (a Architecture) Backpropagation(arena *device.Arena, lesson Lesson) (func(), error) {
	g := newGraph(arena, a, lesson.Weights, lesson.Noisy, lesson.Shape)
	loss := &kernelOp{name: "loss", size: g.bound[g.raw].Len}
	loss.run = func(out device.Buffer, in []device.Buffer) {
		arena.Device.Loss(lesson.Loss, out, in[0], lesson.Noisy, lesson.Clean, lesson.Shape)
	}
	gradients, err := gorgonia.Backpropagate(gorgonia.Nodes{g.raw}, gorgonia.Nodes{loss.apply(g.raw)}, g.parameters)
	if err != nil {
		return nil, err
	}
	for i, l := range a.layers() {
		g.bound[gradients[i]] = lesson.Gradient.Slice(l.offset, l.end())
	}
	// With the last layer first, each feature map is released as early as can be.
	slices.Reverse(gradients)
	passes := compile(arena, gradients, g.bound)
	return func() {
		g.pack()
		passes()
	}, nil
}
