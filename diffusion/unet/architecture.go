// Package unet is the denoising network of the diffusion prior.
//
// It maps z = x/σ to the clean image's mean and deviation in the same unit.
// It has no time embedding and no normalisation, so it serves any flux unit,
// noise level and image size. The network is defined once, as a gorgonia graph
// of custom ops; gorgonia derives the gradients, and a small executor runs the
// graph on a device's kernels.
package unet

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/visage/visage/internal/device"
)

// Limits on an architecture, well above what a CPU can sample.
const (
	maxLevels = 6
	maxBlocks = 8
)

// Architecture is the network's size. Level 0 has half the image's sides, and
// each further level halves them again.
type Architecture struct {
	Widths []int `json:"widths"` // channels of each level
	Blocks []int `json:"blocks"` // residual blocks of each level, going down and again going up
	// Conditional networks also read the images of a Guidance, and so can
	// remove what an interferometer does to a sky, and not only white noise.
	Conditional bool `json:"conditional,omitempty"`
}

// Validate says why the network cannot be built, if so.
func (a Architecture) Validate() error {
	if n := len(a.Widths); n < 1 || n > maxLevels || len(a.Blocks) != n {
		return fmt.Errorf("the network has %d widths and %d block counts; give one of each for 1 to %d levels", n, len(a.Blocks), maxLevels)
	}
	for level, width := range a.Widths {
		if width < 16 || width > device.MaxChannels || width%16 != 0 {
			return fmt.Errorf("the network has a width of %d; use multiples of 16 up to %d", width, device.MaxChannels)
		}
		if blocks := a.Blocks[level]; blocks < 1 || blocks > maxBlocks {
			return fmt.Errorf("the network has a level of %d blocks; use 1 to %d", blocks, maxBlocks)
		}
	}
	return nil
}

// Multiple is the number that an image's sides must be multiples of.
func (a Architecture) Multiple() int { return 1 << len(a.Widths) }

// layer is a convolution, and the place of its weights and then its bias
// among all the parameters.
type layer struct {
	device.Conv
	name    string
	rectify bool
	gain    float64 // the first weights have a deviation of gain/√(inputs to one output)
	offset  int
}

func (l layer) end() int { return l.offset + l.Weights() + l.Out }

// wire defines the network. It calls apply for each layer in turn, with the
// layer's input and what is added to its output (the zero T for nothing), and
// returns the last output.
func wire[T any](a Architecture, features T, guides [guideStacks]T, apply func(l layer, x, residual T) T) T {
	var none T
	offset := 0
	add := func(l layer, x, residual T) T {
		l.offset = offset
		offset = l.end()
		return apply(l, x, residual)
	}
	conv := func(stencil device.Stencil, in, out int) device.Conv {
		return device.Conv{Stencil: stencil, In: in, Out: out}
	}
	blocks := func(side string, level int, x T) T {
		same := conv(device.Same, a.Widths[level], a.Widths[level])
		for block := range a.Blocks[level] {
			name := fmt.Sprintf("%s%d.block%d", side, level, block)
			hidden := add(layer{Conv: same, name: name + ".first", rectify: true, gain: math.Sqrt2}, x, none)
			x = add(layer{Conv: same, name: name + ".second", gain: 0.3}, hidden, x)
		}
		return x
	}

	var descend func(level int, x T) T
	descend = func(level int, x T) T {
		x = blocks("encoder", level, x)
		if level == len(a.Widths)-1 {
			return x
		}
		fine, coarse := a.Widths[level], a.Widths[level+1]
		below := add(layer{Conv: conv(device.Down, fine, coarse), name: fmt.Sprint("down", level), gain: 1}, x, none)
		below = descend(level+1, below)
		x = add(layer{Conv: conv(device.Up, coarse, fine), name: fmt.Sprint("up", level), gain: 0.5}, below, x)
		return blocks("decoder", level, x)
	}
	x := add(layer{Conv: conv(device.Same, device.PixelChannels, a.Widths[0]), name: "input", gain: 1}, features, none)
	if a.Conditional {
		for i, guide := range guides {
			x = add(layer{Conv: conv(device.Same, device.PixelChannels, a.Widths[0]), name: fmt.Sprint("guide", i)}, guide, x)
		}
	}
	x = descend(0, x)
	return add(layer{Conv: conv(device.Same, a.Widths[0], device.PixelChannels), name: "output", gain: 0.1}, x, none)
}

func (a Architecture) layers() []layer {
	var layers []layer
	wire(a, 0, [guideStacks]int{}, func(l layer, _, _ int) int {
		layers = append(layers, l)
		return 0
	})
	return layers
}

// Parameters is the number of weights and biases.
func (a Architecture) Parameters() int {
	layers := a.layers()
	return layers[len(layers)-1].end()
}

// Model is a network with its weights.
type Model struct {
	Architecture
	Weights []float32 // each layer's weights and then its bias
	Tie     *Tie      // nil unless a conditional network was trained for one coverage
}

// NewModel returns an untrained network of a valid architecture.
func NewModel(a Architecture, seed uint64) *Model {
	random := rand.New(rand.NewPCG(seed, 0))
	m := &Model{Architecture: a, Weights: make([]float32, a.Parameters())}
	for _, l := range a.layers() {
		inputs := l.Weights() / l.Out
		if l.Stencil == device.Up {
			inputs = l.In
		}
		for i := range l.Weights() {
			m.Weights[l.offset+i] = float32(random.NormFloat64() * l.gain / math.Sqrt(float64(inputs)))
		}
	}
	return m
}

// AsConditional returns a conditional network with m's weights. If m is not
// one, the new network ignores its guides until it is trained.
func (m *Model) AsConditional() *Model {
	a := m.Architecture
	a.Conditional = true
	known := map[string][]float32{}
	for _, l := range m.layers() {
		known[l.name] = m.Weights[l.offset:l.end()]
	}
	conditional := &Model{Architecture: a, Weights: make([]float32, a.Parameters())}
	for _, l := range a.layers() {
		copy(conditional.Weights[l.offset:], known[l.name])
	}
	return conditional
}
