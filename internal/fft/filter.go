package fft

import (
	"github.com/visage/visage/internal/ints"
	"github.com/visage/visage/internal/memory"
	"github.com/visage/visage/internal/parallel"
)

// Filter convolves one real image at a time with a kernel, wrapping nothing
// around. It keeps half of each spectrum, and so takes half the time and memory
// of a [Convolver] for one image. It is safe for concurrent use.
type Filter struct {
	image, kernel  size
	alongX, alongY *Plan
	lanes          int
	// The first pass takes two strips of columns as the real and the imaginary
	// part of one. pairs then says where frequencies k and −k lie in it, in floats.
	pairs     [][2]int32
	own       []int32 // frequencies that are their own pair get a copy after the strip
	rowStrips int
	stride    int // between row strips
	turn      *Transposition
}

type size struct{ width, height int }

// NewFilter prepares for images and kernels of the given sizes. A kernel is
// centred on pixel (kernelWidth/2, kernelHeight/2).
func NewFilter(width, height, kernelWidth, kernelHeight int) *Filter {
	f := &Filter{
		image: size{width, height}, kernel: size{kernelWidth, kernelHeight}, lanes: Lanes(),
		alongX: NewPlan(GoodSize(width + min(width, kernelWidth/2+1))), alongY: NewPlan(GoodSize(height + min(height, kernelHeight/2+1))),
	}
	n, element := f.alongY.n, 2*f.lanes
	var elements [2][]int
	for position, k := range f.alongY.frequencies() {
		other := f.alongY.Position(-k)
		if other == position {
			other, f.own = n+1+len(f.own), append(f.own, int32(position))
		}
		if other > position {
			f.pairs = append(f.pairs, [2]int32{int32(element * position), int32(element * other)})
			elements[0], elements[1] = append(elements[0], position), append(elements[1], other)
		}
	}
	for len(elements[0])%f.lanes > 0 { // element n is zeros
		elements[0], elements[1] = append(elements[0], n), append(elements[1], n)
	}
	f.rowStrips = len(elements[0]) / f.lanes
	// The odd element spreads strips over the cache's sets.
	f.stride = (max(f.image.columnPairs(element), f.kernel.columnPairs(element))*element + 1) * element
	f.turn = NewTransposition()
	for first := 0; first < len(elements[0]); first += f.lanes {
		for half := range elements {
			f.turn.addTurn(elements[half][first:first+f.lanes], first/f.lanes*f.stride+half*f.lanes*element)
		}
	}
	return f
}

func (s size) columnPairs(element int) int { return ints.CeilDiv(s.width, element) }

// GainLen is the length of a kernel's gains.
func (f *Filter) GainLen() int { return f.rowStrips * f.lanes * f.alongX.n }

// Gain fills gain with the spectrum of a kernel's even part, (k(r) + k(−r))/2.
func (f *Filter) Gain(gain, kernel []float32) {
	var loan memory.Loan
	defer loan.Return()
	rows, strips := f.borrow(&loan)
	element, nx, ny := 2*f.lanes, f.alongX.n, f.alongY.n
	// Offsets beyond half the grid join no two pixels.
	left, right := min(f.kernel.width/2, nx/2), min(f.kernel.width-f.kernel.width/2, nx-nx/2)
	below, above := min(f.kernel.height/2, ny/2), min(f.kernel.height-f.kernel.height/2, ny-ny/2)
	parallel.For(f.kernel.columnPairs(element), func(worker, i int) {
		strip, centre := strips[worker], f.kernel.height/2*f.kernel.width
		clear(strip[above*element : (ny+1)*element])
		f.copyIn(strip, kernel[centre:], f.kernel.width, i*element, above)
		f.copyIn(strip[(ny-below)*element:], kernel[centre-below*f.kernel.width:], f.kernel.width, i*element, below)
		f.columnsIn(rows, strip, i)
	})
	// Splitting doubles a spectrum: here, and again in Apply.
	norm := float32(0.25 / float64(nx*ny))
	parallel.For(f.rowStrips, func(worker, i int) {
		strip, row := strips[worker], rows[i*f.stride+(f.kernel.width/2-left)*element:]
		copy(strip, row[left*element:(left+right)*element])
		clear(strip[right*element : (nx-left)*element])
		copy(strip[(nx-left)*element:], row[:left*element])
		f.alongX.Forward(strip)
		f.alongX.realParts(gain[i*f.lanes*nx:][:f.lanes*nx], strip, norm)
	})
}

// Apply convolves src into dst, which may be src, on all cores.
func (f *Filter) Apply(dst, src, gain []float32) {
	var loan memory.Loan
	defer loan.Return()
	rows, strips := f.borrow(&loan)
	element, width, height := 2*f.lanes, f.image.width, f.image.height
	eachColumnPair := func(step func(strip []float32, i int)) {
		// Neighbours may share cache lines of the image.
		parallel.Chunks(f.image.columnPairs(element), 2, func(worker, lo, hi int) {
			for i := lo; i < hi; i++ {
				step(strips[worker], i)
			}
		})
	}
	eachColumnPair(func(strip []float32, i int) {
		f.copyIn(strip, src, width, i*element, height)
		clear(strip[height*element : (f.alongY.n+1)*element])
		f.columnsIn(rows, strip, i)
	})
	parallel.For(f.rowStrips, func(worker, i int) {
		strip, kept := strips[worker], rows[i*f.stride:][:width*element]
		f.alongX.copyElements(strip, kept, element, element, width)
		clear(strip[len(kept) : f.alongX.n*element])
		f.alongX.filter(strip, gain[i*f.lanes*f.alongX.n:])
		f.alongX.copyElements(kept, strip, element, element, width)
	})
	eachColumnPair(func(strip []float32, i int) {
		f.turn.ToA(strip, rows[i*element*element:])
		f.alongY.join(strip, f.pairs)
		f.alongY.Inverse(strip)
		if x := i * element; x+element <= width {
			f.alongY.copyElements(dst[x:width*height], strip, width, element, height)
		} else {
			for y := range height {
				copy(dst[y*width+x:(y+1)*width], strip[y*element:])
			}
		}
	})
}

func (f *Filter) borrow(loan *memory.Loan) (rows []float32, strips [][]float32) {
	for range parallel.Workers() {
		strips = append(strips, memory.Borrow[float32](loan, 2*f.lanes*max(f.alongX.n, f.alongY.n+1+len(f.own))))
	}
	return memory.Borrow[float32](loan, f.rowStrips*f.stride), strips
}

// copyIn fills n elements of a strip with an image's columns from x on.
func (f *Filter) copyIn(strip, image []float32, width, x, n int) {
	element := 2 * f.lanes
	if x+element <= width && n > 0 {
		f.alongY.copyElements(strip, image[x:n*width], element, width, n)
		return
	}
	clear(strip[:n*element])
	for y := range n {
		copy(strip[y*element:], image[y*width+x:(y+1)*width])
	}
}

// columnsIn transforms the i-th pair of column strips into rows.
func (f *Filter) columnsIn(rows, strip []float32, i int) {
	element := 2 * f.lanes
	f.alongY.Forward(strip)
	for k, position := range f.own {
		copy(strip[(f.alongY.n+1+k)*element:], strip[int(position)*element:][:element])
	}
	f.alongY.split(strip, f.pairs)
	f.turn.ToB(rows[i*element*element:], strip)
}
