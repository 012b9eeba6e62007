package device

// Layers are the network's kernels. Images are Float32 buffers in units of
// the noise, with even sides; feature maps are Feature buffers. No output
// overlaps an input.
type Layers interface {
	// Features turns images z of shape s into maps of half their sides and
	// PixelChannels channels. Channel 4*(2*(y%2)+x%2)+k of cell (x/2, y/2) is
	// asinh of feature k at pixel (x, y). With G the 3×3 binomial filter,
	// whose input repeats its edge pixels, the features are z, z−Gz,
	// z−2Gz+GGz and 3GGz.
	Features(dst, z Buffer, s Shape)

	// Stack is Features for four images of shape s: feature k is image k.
	Stack(dst Buffer, images [4]Buffer, s Shape)

	// Estimate turns the last feature map, laid out like that of Features with
	// (g, r, q, v) for each pixel, into the clean image's mean and deviation:
	//
	//	γ = sigmoid(g + log(1 + z²/64))
	//	mean = γ·(z + r) + (1−γ)·softplus(q − 2)
	//	deviation = 2·√sigmoid(v − 4)
	Estimate(mean, deviation, raw, z Buffer, s Shape)

	// Loss writes each image's summed loss to loss, and the gradient of the
	// total to dRaw. With e = mean − clean, a pixel's loss is e² for |e| ≤ 4
	// and 8|e| − 16 beyond. The deviation learns beside it: the gradient of
	// v is (deviation² − min(e², 4))/4, which loss does not count.
	// The images weight, which may be left out, multiply losses and gradients.
	Loss(loss, dRaw, raw, z, clean, weight Buffer, s Shape)

	// PackedSize is the buffer that Pack needs for c.
	PackedSize(c Conv) (Kind, int)
	// Pack rearranges the Float32 weights of c for Convolve. With adjoint, the
	// result serves c.Adjoint() and carries gradients back through c.
	Pack(dst, weights Buffer, c Conv, adjoint bool)
	// Convolve applies c to x, whose shape is s, and then e.
	Convolve(dst, x, packed Buffer, c Conv, s Shape, e Epilogue)
	// WeightGradient overwrites the Float32 gradients of c's weights and bias,
	// given its input x of shape s and the gradient dy of its output.
	WeightGradient(dWeights, dBias, x, dy Buffer, c Conv, s Shape)
	// Add sums two feature maps.
	Add(dst, a, b Buffer)

	// Adam takes one step. With g the gradient times
	// h.GradientScale·min(1, h.Clip/(h.GradientScale·√SquaredNorm)):
	//
	//	Mean += (1−Beta1)·(g − Mean);  Square += (1−Beta2)·(g² − Square)
	//	Weights −= Rate·Mean/(√Square + Epsilon)
	//	Average += AverageRate·(Weights − Average)
	//
	// It changes nothing if SquaredNorm is not finite.
	Adam(state AdamState, h AdamSettings)
}

// PixelChannels is the depth of the first and last feature maps: four numbers
// for each of 2×2 pixels.
const PixelChannels = 16

// Stencil is the geometry of a convolution.
type Stencil int

const (
	// Same is 3×3 with zeros beyond the edge: y[i,j] = Σ x[i+a−1,j+b−1]·w[a,b].
	Same Stencil = iota
	// Down is 2×2 and halves even sides: y[i,j] = Σ x[2i+a,2j+b]·w[a,b].
	Down
	// Up is 2×2 and doubles the sides: y[2i+a,2j+b] = x[i,j]·w[a,b].
	Up
)

// Conv is a convolution layer. Its weights are indexed [a][b][In][Out], with a
// along y. In and Out are multiples of 16, up to MaxChannels.
type Conv struct {
	Stencil Stencil
	In, Out int
}

// MaxChannels is the widest layer that the kernels take.
const MaxChannels = 256

// Side is the stencil's width and height.
func (c Conv) Side() int {
	if c.Stencil == Same {
		return 3
	}
	return 2
}

// Weights is the number of weights, without the bias.
func (c Conv) Weights() int { return c.Side() * c.Side() * c.In * c.Out }

// Output is the shape that c makes of s.
func (c Conv) Output(s Shape) Shape {
	switch c.Stencil {
	case Down:
		s.Height, s.Width = s.Height/2, s.Width/2
	case Up:
		s.Height, s.Width = s.Height*2, s.Width*2
	}
	return s
}

// Adjoint is the layer that maps c's output back to its input.
func (c Conv) Adjoint() Conv {
	return Conv{Stencil: [...]Stencil{Same: Same, Down: Up, Up: Down}[c.Stencil], In: c.Out, Out: c.In}
}

// Epilogue is the work fused onto a convolution's output, in the order of its
// fields. Each buffer may be left out.
type Epilogue struct {
	Bias     Buffer // Float32, one for each channel, added
	Rectify  bool   // negative values become zero
	Residual Buffer // a feature map, added
	Gate     Buffer // a feature map; the output is zero where it is not positive
}

// AdamState is what the optimiser reads and writes, all Float32.
type AdamState struct {
	Weights, Gradient, Mean, Square, Average Buffer // of one length

	SquaredNorm       Buffer // one number: Σ Gradient²
	Rate, AverageRate Buffer // one number each
}

// AdamSettings are the optimiser's constants.
type AdamSettings struct{ GradientScale, Clip, Beta1, Beta2, Epsilon float32 }
