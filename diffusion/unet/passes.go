package unet

import (
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/visage/visage/internal/device"
)

// Guides is the number of images in a Guidance.
const Guides = 4 * guideStacks

const guideStacks = 2

// Guidance is what a conditional network reads beside the noisy image.
type Guidance struct {
	// Base takes the noisy image's place in the last layer, which corrects it.
	// The mean and the deviation have its unit.
	Base   device.Buffer
	Guides [Guides]device.Buffer
}

// NewGuidance allocates a Guidance for batches of shape s.
func NewGuidance(arena *device.Arena, s device.Shape) Guidance {
	g := Guidance{Base: arena.Floats(s.Len())}
	for i := range g.Guides {
		g.Guides[i] = arena.Floats(s.Len())
	}
	return g
}

// Facts is the last guide, which repeats four numbers in each 2×2 pixels.
func (g Guidance) Facts() device.Buffer { return g.Guides[Guides-1] }

// Images lists the base and the other guides.
func (g Guidance) Images() []device.Buffer {
	return append([]device.Buffer{g.Base}, g.Guides[:Guides-1]...)
}

// Slice returns the pixels [lo, hi) of each image.
func (g Guidance) Slice(lo, hi int) Guidance {
	g.Base = g.Base.Slice(lo, hi)
	for i, guide := range g.Guides {
		g.Guides[i] = guide.Slice(lo, hi)
	}
	return g
}

// Denoiser prepares the forward pass of a network that is not conditional, for
// batches of shape s, whose sides are multiples of m.Multiple(). The function
// it returns reads z, an image plus noise of deviation 1, and writes the clean
// image's mean and deviation. The caller checks arena.Err first.
func (m *Model) Denoiser(arena *device.Arena, s device.Shape, mean, deviation, z device.Buffer) func() {
	return m.Estimator(arena, s, mean, deviation, z, Guidance{})
}

// Estimator is Denoiser for any network. The guidance is left out unless it is conditional.
func (m *Model) Estimator(arena *device.Arena, s device.Shape, mean, deviation, z device.Buffer, guidance Guidance) func() {
	if !m.Conditional {
		guidance.Base = z
	}
	g := newGraph(arena, m.Architecture, arena.From(m.Weights), z, guidance.Guides, s)
	forward := compile(arena, gorgonia.Nodes{g.raw}, g.bound)
	if arena.Err() == nil {
		g.pack()
	}
	return func() {
		forward()
		arena.Device.Estimate(mean, deviation, g.bound[g.raw], guidance.Base, s)
	}
}

// Lesson is what one training step reads and writes on a device.
type Lesson struct {
	Shape             device.Shape
	Noisy, Clean      device.Buffer // images in units of the noise
	Weights, Gradient device.Buffer // laid out as Model.Weights
	Loss              device.Buffer // summed over each image's pixels

	// For a conditional network alone. Clean then has the unit of Base.
	Guidance
	Importance      device.Buffer // each pixel's weight in the loss
	Mean, Deviation device.Buffer // the network's estimate
}

// Backpropagation prepares the forward and backward passes. The function it
// returns writes the lesson's Loss, and the Gradient of its sum. The caller
// checks arena.Err first.
func (a Architecture) Backpropagation(arena *device.Arena, lesson Lesson) (func(), error) {
	g := newGraph(arena, a, lesson.Weights, lesson.Noisy, lesson.Guides, lesson.Shape)
	if !a.Conditional {
		lesson.Base = lesson.Noisy
	}
	loss := &kernelOp{name: "loss", size: g.bound[g.raw].Len}
	loss.run = func(out device.Buffer, in []device.Buffer) {
		arena.Device.Loss(lesson.Loss, out, in[0], lesson.Base, lesson.Clean, lesson.Importance, lesson.Shape)
		if a.Conditional {
			arena.Device.Estimate(lesson.Mean, lesson.Deviation, in[0], lesson.Base, lesson.Shape)
		}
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
