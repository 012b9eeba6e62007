package fft

import (
	"sync"

	"github.com/visage/visage/internal/ints"
	"github.com/visage/visage/internal/memory"
	"github.com/visage/visage/internal/parallel"
)

// Convolver pads real images with zeros to a grid, convolves them there
// circularly, and crops them again. Pixel (x, y) of an image is at y*width+x.
// It is safe for concurrent use.
type Convolver struct {
	width, height int
	alongX        *Plan
	alongY        *Plan
	lanes         int
	// The first pass transforms strips of columns, and the second strips of rows.
	columnStrips, rowStrips int
	stride                  int // between row strips in Scratch.rows
	turn                    *Transposition
	spare                   sync.Pool // of *Scratch
}

// NewConvolver prepares for images of width×height on a grid that is at least
// as large, and whose sides are each a [GoodSize].
func NewConvolver(width, height, gridWidth, gridHeight int) *Convolver {
	if width < 1 || height < 1 || width > gridWidth || height > gridHeight {
		panic("fft: the image does not fit the grid")
	}
	lanes := Lanes()
	c := &Convolver{
		width: width, height: height, alongX: NewPlan(gridWidth), alongY: NewPlan(gridHeight), lanes: lanes,
		columnStrips: ints.CeilDiv(width, lanes), rowStrips: ints.CeilDiv(gridHeight, lanes),
	}
	c.stride = (c.columnStrips*lanes + 1) * 2 * lanes // the odd element spreads strips over the cache's sets
	elements := make([]int, c.rowStrips*lanes)
	for i := range elements {
		elements[i] = i
	}
	c.turn = NewTurn(elements, c.stride)
	c.spare.New = func() any { return c.NewScratch() }
	return c
}

// Scratch is the working memory of one convolution at a time.
type Scratch struct {
	rows   []float32   // the image after the first pass
	strips [][]float32 // by worker
}

// NewScratch returns memory for [Convolver.ApplySerial].
func (c *Convolver) NewScratch() *Scratch {
	s := &Scratch{rows: memory.Make[float32](c.rowStrips * c.stride)}
	c.provide(s, 1)
	return s
}

func (c *Convolver) provide(s *Scratch, workers int) {
	for len(s.strips) < workers {
		s.strips = append(s.strips, memory.Make[float32](2*c.lanes*max(c.alongX.n, c.rowStrips*c.lanes)))
	}
}

// Apply convolves src with a spectrum into dst, which may be src, on all cores.
func (c *Convolver) Apply(dst, src []float32, spectrum *Spectrum) {
	c.ApplyPair(dst, nil, src, nil, spectrum)
}

// ApplyPair convolves two images for the cost of one, on all cores. The
// rounding errors of each scale with the larger of the two. dstB and srcB may
// be nil, and any dst may be any src.
func (c *Convolver) ApplyPair(dstA, dstB, srcA, srcB []float32, spectrum *Spectrum) {
	s := c.spare.Get().(*Scratch)
	defer c.spare.Put(s)
	c.provide(s, parallel.Workers())
	c.check(spectrum)
	// Neighbouring strips share cache lines of the images.
	const together = 4
	each := func(n int, step func(strip []float32, i int)) {
		parallel.Chunks(n, together, func(worker, lo, hi int) {
			for i := lo; i < hi; i++ {
				step(s.strips[worker], i)
			}
		})
	}
	each(c.columnStrips, func(strip []float32, i int) { c.columnsIn(s.rows, strip, i, srcA, srcB) })
	each(c.rowStrips, func(strip []float32, i int) { c.filterRows(s.rows, strip, i, spectrum) })
	each(c.columnStrips, func(strip []float32, i int) { c.columnsOut(s.rows, strip, i, dstA, dstB) })
}

// ApplySerial is [Convolver.ApplyPair] on the calling goroutine alone. It
// allocates nothing.
func (c *Convolver) ApplySerial(s *Scratch, dstA, dstB, srcA, srcB []float32, spectrum *Spectrum) {
	c.check(spectrum)
	for i := range c.columnStrips {
		c.columnsIn(s.rows, s.strips[0], i, srcA, srcB)
	}
	for i := range c.rowStrips {
		c.filterRows(s.rows, s.strips[0], i, spectrum)
	}
	for i := range c.columnStrips {
		c.columnsOut(s.rows, s.strips[0], i, dstA, dstB)
	}
}

func (c *Convolver) check(s *Spectrum) {
	if s.width != c.alongX.n || s.height != c.alongY.n || s.lanes != c.lanes {
		panic("fft: the spectrum was made for another grid")
	}
}

// columnsIn transforms the i-th strip of the images' columns into rows.
func (c *Convolver) columnsIn(rows, strip []float32, i int, images ...[]float32) {
	x, element := i*c.lanes, 2*c.lanes
	columns, filled := min(c.lanes, c.width-x), c.height
	if columns < c.lanes || images[1] == nil {
		filled = 0
	}
	clear(strip[filled*element : c.rowStrips*c.lanes*element])
	for part, image := range images {
		if image != nil {
			c.copyColumns(strip[part*c.lanes:], image[x:c.width*c.height], element, c.width, columns)
		}
	}
	c.alongY.Forward(strip)
	c.turn.ToB(rows[x*element:], strip)
}

// columnsOut is the adjoint of columnsIn.
func (c *Convolver) columnsOut(rows, strip []float32, i int, images ...[]float32) {
	x, element := i*c.lanes, 2*c.lanes
	c.turn.ToA(strip, rows[x*element:])
	c.alongY.Inverse(strip)
	for part, image := range images {
		if image != nil {
			c.copyColumns(image[x:c.width*c.height], strip[part*c.lanes:], c.width, element, min(c.lanes, c.width-x))
		}
	}
}

func (c *Convolver) copyColumns(dst, src []float32, dstStride, srcStride, columns int) {
	if columns == c.lanes {
		c.alongY.copyVectors(dst, src, dstStride, srcStride, c.height)
		return
	}
	for y := range c.height {
		copy(dst[y*dstStride:][:columns], src[y*srcStride:])
	}
}

// padRows copies the i-th strip of rows to strip, and returns the original.
func (c *Convolver) padRows(rows, strip []float32, i int) []float32 {
	kept := rows[i*c.stride:][:2*c.lanes*c.width]
	clear(strip[copy(strip, kept) : 2*c.lanes*c.alongX.n])
	return kept
}

func (c *Convolver) filterRows(rows, strip []float32, i int, spectrum *Spectrum) {
	gain := spectrum.gain[i*c.lanes*c.alongX.n:]
	if c.width == c.alongX.n {
		c.alongX.filter(rows[i*c.stride:], gain)
		return
	}
	kept := c.padRows(rows, strip, i)
	c.alongX.filter(strip, gain)
	copy(kept, strip)
}
