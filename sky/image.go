// Package sky holds the words that all of visage's packages share: images,
// their geometry, beams, angles and fluxes.
package sky

import (
	"math"
	"slices"

	"github.com/visage/visage/internal/memory"
)

// Grid is the geometry of an image: square cells on the tangent plane, with
// the phase centre at pixel (Width/2, Height/2), rounded down. As in FITS, x
// grows to the west and y to the north.
type Grid struct {
	Width, Height int
	Cell          Angle
}

// Len is the number of pixels.
func (g Grid) Len() int { return g.Width * g.Height }

// Cosines returns the direction cosines of pixel (x, y): l east, m north.
func (g Grid) Cosines(x, y int) (l, m float64) {
	return float64(g.Width/2-x) * float64(g.Cell), float64(y-g.Height/2) * float64(g.Cell)
}

// Image is one plane of pixels. Pixel (x, y) is Pix[y*Width+x].
type Image struct {
	Grid
	Pix []float32
}

// NewImage returns an image of zeros.
func NewImage(g Grid) *Image { return &Image{Grid: g, Pix: memory.Make[float32](g.Len())} }

// At returns pixel (x, y).
func (m *Image) At(x, y int) float32 { return m.Pix[y*m.Width+x] }

// Row returns the pixels of row y, sharing their memory.
func (m *Image) Row(y int) []float32 { return m.Pix[y*m.Width : (y+1)*m.Width] }

// Peak returns the highest value that is not blank, or -Inf if there is none.
func (m *Image) Peak() float64 {
	peak := float32(math.Inf(-1))
	for _, value := range m.Pix {
		if value > peak {
			peak = value
		}
	}
	return float64(peak)
}

// Clone returns a copy with pixels of its own.
func (m *Image) Clone() *Image {
	return &Image{Grid: m.Grid, Pix: append([]float32(nil), m.Pix...)}
}

// Reframe returns a copy cropped or padded with zeros to the given size, with
// the same cell and phase centre.
func (m *Image) Reframe(width, height int) *Image {
	out := NewImage(Grid{Width: width, Height: height, Cell: m.Cell})
	dx, dy := width/2-m.Width/2, height/2-m.Height/2
	for y := max(0, dy); y < min(height, m.Height+dy); y++ {
		copy(out.Row(y)[max(0, dx):], m.Row(y - dy)[max(0, -dx):])
	}
	return out
}

// IsPeak reports whether no neighbour of pixel (x, y) is higher than it.
func (m *Image) IsPeak(x, y int) bool {
	for row := max(0, y-1); row <= min(m.Height-1, y+1); row++ {
		if slices.Max(m.Row(row)[max(0, x-1):min(m.Width, x+2)]) > m.At(x, y) {
			return false
		}
	}
	return true
}

// Plus returns m + factor·other, which is m itself if other is nil.
func (m *Image) Plus(factor float32, other *Image) *Image {
	if other == nil {
		return m
	}
	sum := m.Clone()
	for i, v := range other.Pix {
		sum.Pix[i] += factor * v
	}
	return sum
}
