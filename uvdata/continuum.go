package uvdata

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/visage/visage/internal/memory"
)

// maxContinuumOrder is the highest order of a fitted continuum.
const maxContinuumOrder = 5

const maxTerms = maxContinuumOrder + 1

// Continuum asks that a polynomial in frequency be fitted to the line-free
// channels of each row, window and hand, and be taken from all its channels.
// The zero value takes nothing.
type Continuum struct {
	Channels string // a list, as Selection.Channels, which it need not lie within
	Order    int
}

// continuumReader subtracts the continuum from what another reader decodes.
type continuumReader struct {
	Reader
	layout Layout
	terms  int
	fits   []continuumFit // by window
}

type continuumFit struct {
	free []int     // the line-free channels
	x    []float64 // of every channel: -1 at the lowest frequency, 1 at the highest
}

func newContinuumReader(reader Reader, s Selection) (Reader, error) {
	c := s.Continuum
	if c.Order < 0 || c.Order > maxContinuumOrder {
		return nil, fmt.Errorf("the continuum's order is %d, but must be from 0 to %d", c.Order, maxContinuumOrder)
	}
	r := &continuumReader{Reader: reader, layout: *reader.Layout(), terms: c.Order + 1}
	windows, free, err := Selection{Windows: s.Windows, Channels: c.Channels}.pickChannels(&r.layout)
	if err != nil {
		return nil, fmt.Errorf("for the continuum: %w", err)
	}
	r.fits = make([]continuumFit, len(r.layout.Windows))
	for _, w := range windows {
		if !r.layout.hasRows(w) {
			continue
		}
		freq := r.layout.Windows[w].Freq
		count, _ := slices.BinarySearch(free, len(freq))
		if count < r.terms || count == len(freq) {
			return nil, fmt.Errorf("a continuum of order %d needs %d or more line-free channels and one for the line, but %d of window %d's %d are listed; "+
				"change --continuum-channels or --continuum-order, or leave the window out with --spw", c.Order, r.terms, count, w, len(freq))
		}
		low, high := floats.Min(freq), floats.Max(freq)
		r.fits[w].free = free[:count]
		for _, f := range freq {
			r.fits[w].x = append(r.fits[w].x, (2*f-low-high)/(high-low))
		}
	}
	note := fmt.Sprintf("subtracted a continuum of order %d, fitted to channels %s", c.Order, c.Channels)
	r.layout.Notes = append(slices.Clone(r.layout.Notes), note)
	return r, nil
}

func (l *Layout) hasRows(window int) bool {
	return slices.ContainsFunc(l.Spans, func(span Span) bool { return slices.Contains(l.Setups[span.Setup].Windows, window) })
}

func (r *continuumReader) Layout() *Layout { return &r.layout }

func (r *continuumReader) NewBlock() Block {
	return &continuumBlock{Block: r.Reader.NewBlock(), reader: r}
}

type continuumBlock struct {
	Block
	reader *continuumReader
	span   Span
	vis    []complex64 // of the line-free channels
	weight []float32
}

func (b *continuumBlock) Read(span Span, rows []Row) error {
	b.span = span
	return b.Block.Read(span, rows)
}

// Samples flags a row whose line-free channels do not fix the polynomial.
func (b *continuumBlock) Samples(window, product int, channels []int, vis []complex64, weight []float32) {
	fit, terms := &b.reader.fits[b.reader.layout.Setups[b.span.Setup].Windows[window]], b.reader.terms
	free, width := len(fit.free), len(channels)
	b.vis, b.weight = memory.Resized(b.vis, b.span.Rows*free), memory.Resized(b.weight, b.span.Rows*free)
	b.Block.Samples(window, product, fit.free, b.vis, b.weight)
	b.Block.Samples(window, product, channels, vis, weight)
	for r := range b.span.Rows {
		re, im, ok := fit.solve(terms, b.vis[r*free:][:free], b.weight[r*free:][:free])
		if !ok {
			clear(weight[r*width:][:width])
			continue
		}
		for c, channel := range channels {
			x, sumRe, sumIm := fit.x[channel], 0.0, 0.0
			for k := terms - 1; k >= 0; k-- {
				sumRe, sumIm = sumRe*x+re[k], sumIm*x+im[k]
			}
			vis[r*width+c] -= complex(float32(sumRe), float32(sumIm))
		}
	}
}

// solve returns the coefficients of the weighted least-squares polynomial. It
// eliminates by hand, since it runs for every row and must not allocate.
func (f *continuumFit) solve(terms int, vis []complex64, weight []float32) (re, im [maxTerms]float64, ok bool) {
	var moments [2 * maxTerms]float64
	for i, channel := range f.free {
		if !usable(vis[i], weight[i]) {
			continue
		}
		x, power := f.x[channel], float64(weight[i])
		for k := range terms {
			re[k] += power * float64(real(vis[i]))
			im[k] += power * float64(imag(vis[i]))
			moments[k] += power
			power *= x
		}
		for k := terms; k < 2*terms-1; k++ {
			moments[k] += power
			power *= x
		}
	}
	var normal [maxTerms][maxTerms]float64
	for k := range terms {
		copy(normal[k][:terms], moments[k:])
	}
	for k := range terms {
		const singular = 1e-10
		if !(normal[k][k] > singular*moments[2*k]) {
			return re, im, false
		}
		for row := range terms {
			if row == k {
				continue
			}
			ratio := normal[row][k] / normal[k][k]
			for column := k; column < terms; column++ {
				normal[row][column] -= ratio * normal[k][column]
			}
			re[row], im[row] = re[row]-ratio*re[k], im[row]-ratio*im[k]
		}
	}
	for k := range terms {
		re[k], im[k] = re[k]/normal[k][k], im[k]/normal[k][k]
	}
	return re, im, true
}
