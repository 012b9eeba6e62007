package uvdata

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/visage/visage/internal/memory"
)

// ErrNoHands marks a file that lacks the correlations for a Stokes parameter.
var ErrNoHands = errors.New("it lacks the correlations")

// A recipe makes a Stokes parameter as factor·(first + sign·second).
type recipe struct {
	first, second Product
	sign          float32
	factor        complex64
}

// recipes follow the IAU: RR = I+V, RL = Q+iU, XX = I+Q and XY = U+iV, with X to the north.
var recipes = map[Product][2]recipe{
	StokesQ: {{RL, LR, +1, 0.5}, {XX, YY, -1, 0.5}},
	StokesU: {{RL, LR, -1, -0.5i}, {XY, YX, +1, 0.5}},
	StokesV: {{RR, LL, -1, 0.5}, {XY, YX, -1, -0.5i}},
}

// polarisedReader shows a polarised Stokes parameter in the place of Stokes I.
type polarisedReader struct {
	Reader
	layout Layout
	mixes  []mix // by setup
}

// A mix is a recipe with its hands as positions in a setup. The second is
// negative where the file stores the parameter itself.
type mix struct {
	recipe
	positions [2]int
}

func newPolarisedReader(reader Reader, stokes Product) (Reader, error) {
	if recipes[stokes] == [2]recipe{} {
		return nil, fmt.Errorf("%v is not a Stokes parameter", stokes)
	}
	r := &polarisedReader{Reader: reader, layout: *reader.Layout()}
	r.layout.Setups, r.mixes = slices.Clone(r.layout.Setups), make([]mix, len(r.layout.Setups))
	var held []Product
	served := false
	for i := range r.layout.Setups {
		setup := &r.layout.Setups[i]
		held = append(held, setup.Products...)
		var ok bool
		r.mixes[i], ok = mixFor(stokes, setup.Products)
		if setup.Products = nil; ok {
			setup.Products, served = []Product{StokesI}, true
		}
	}
	if !served {
		slices.Sort(held)
		slices.Reverse(held)
		circular, linear := recipes[stokes][0], recipes[stokes][1]
		return nil, fmt.Errorf("%w for Stokes %v, which needs %v and %v, or %v and %v, and holds only %s; leave %[2]v out of --stokes, or export the data with all four",
			ErrNoHands, stokes, circular.first, circular.second, linear.first, linear.second, strings.Trim(fmt.Sprint(slices.Compact(held)), "[]"))
	}
	return r, nil
}

func mixFor(stokes Product, products []Product) (mix, bool) {
	if i := slices.Index(products, stokes); i >= 0 {
		return mix{positions: [2]int{i, -1}}, true
	}
	for _, r := range recipes[stokes] {
		if positions := [2]int{slices.Index(products, r.first), slices.Index(products, r.second)}; min(positions[0], positions[1]) >= 0 {
			return mix{r, positions}, true
		}
	}
	return mix{}, false
}

func (r *polarisedReader) Layout() *Layout { return &r.layout }

func (r *polarisedReader) NewBlock() Block {
	return &polarisedBlock{Block: r.Reader.NewBlock(), mixes: r.mixes}
}

type polarisedBlock struct {
	Block
	mixes  []mix
	mix    mix // of the span that was read
	vis    []complex64
	weight []float32
}

func (b *polarisedBlock) Read(span Span, rows []Row) error {
	b.mix = b.mixes[span.Setup]
	return b.Block.Read(span, rows)
}

// Samples needs both hands: one alone would leak Stokes I, or mix Q with U.
func (b *polarisedBlock) Samples(window, _ int, channels []int, vis []complex64, weight []float32) {
	m := b.mix
	if b.Block.Samples(window, m.positions[0], channels, vis, weight); m.positions[1] < 0 {
		return
	}
	b.vis, b.weight = memory.Resized(b.vis, len(vis)), memory.Resized(b.weight, len(vis))
	b.Block.Samples(window, m.positions[1], channels, b.vis, b.weight)
	a, c := real(m.factor), imag(m.factor)
	for i, second := range b.vis {
		re, im := real(vis[i])+m.sign*real(second), imag(vis[i])+m.sign*imag(second)
		vis[i] = complex(a*re-c*im, a*im+c*re)
		if w1, w2 := float64(weight[i]), float64(b.weight[i]); w1 <= 0 || w2 <= 0 {
			weight[i] = 0
		} else { // NaN if either is not finite
			weight[i] = float32(4 * w1 * w2 / (w1 + w2))
		}
	}
}
