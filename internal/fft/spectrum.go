package fft

import (
	"github.com/visage/visage/internal/memory"
	"github.com/visage/visage/internal/parallel"
)

// Spectrum is a transfer function in the order that convolvers use. It serves
// each [Convolver] with the same grid.
type Spectrum struct {
	width, height, lanes int
	gain                 []float32 // [row strip][position along x][lane]
}

// NewSpectrum prepares a real, even transfer function. Mode (kx, ky) is
// gain[ky*gridWidth+kx], with zero frequency first, and must equal mode
// (−kx, −ky). Ones give the identity.
func (c *Convolver) NewSpectrum(gain []float32) *Spectrum {
	width, height := c.alongX.n, c.alongY.n
	s := &Spectrum{width: width, height: height, lanes: c.lanes, gain: memory.Make[float32](c.rowStrips * c.lanes * width)}
	norm := float32(1 / float64(width*height))
	kx, ky := c.alongX.frequencies(), c.alongY.frequencies()
	parallel.For(c.rowStrips, func(_, i int) {
		strip := s.gain[i*c.lanes*width:]
		for lane, y := range ky[i*c.lanes : min(height, (i+1)*c.lanes)] {
			row := gain[y*width:][:width]
			for position, x := range kx {
				strip[position*c.lanes+lane] = norm * row[x]
			}
		}
	})
	return s
}

// frequencies inverts Position.
func (p *Plan) frequencies() []int {
	k := make([]int, p.n)
	for i := range k {
		k[p.Position(i)] = i
	}
	return k
}

// KernelGain returns the gains, as [Convolver.NewSpectrum] takes them, that
// convolve with a kernel of width×height centred on pixel (width/2, height/2).
// They are those of the kernel's even part, (k(r) + k(−r))/2 on the grid. What
// does not fit the grid is left out.
func KernelGain(kernel []float32, width, height, gridWidth, gridHeight int) []float32 {
	grid := make([]float32, gridWidth*gridHeight)
	left, right := min(width/2, gridWidth/2), min(width-width/2, gridWidth-gridWidth/2)
	for y := -min(height/2, gridHeight/2); y < min(height-height/2, gridHeight-gridHeight/2); y++ {
		from, to := kernel[(y+height/2)*width:], grid[(y+gridHeight)%gridHeight*gridWidth:]
		copy(to[:right], from[width/2:])
		copy(to[gridWidth-left:gridWidth], from[width/2-left:])
	}

	c := NewConvolver(gridWidth, gridHeight, gridWidth, gridHeight)
	s := c.NewScratch()
	c.provide(s, parallel.Workers())
	parallel.For(c.columnStrips, func(worker, i int) { c.columnsIn(s.rows, s.strips[worker], i, grid, nil) })
	kx, ky := c.alongX.frequencies(), c.alongY.frequencies()
	parallel.For(c.rowStrips, func(_, i int) {
		strip := s.rows[i*c.stride:]
		c.alongX.Forward(strip)
		for lane, y := range ky[i*c.lanes : min(gridHeight, (i+1)*c.lanes)] {
			row := grid[y*gridWidth:][:gridWidth]
			for position, x := range kx {
				row[x] = strip[2*c.lanes*position+lane]
			}
		}
	})
	return grid
}
