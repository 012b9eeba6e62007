package report

import (
	"image"
	"math"
	"math/bits"
	"slices"

	"github.com/visage/visage/sky"
)

// resample returns the image at the given size, as rows from the south.
func resample(m *sky.Image, size image.Point, signed bool) [][]float32 {
	rows := make([][]float32, size.Y)
	for y := range rows {
		rows[y] = make([]float32, size.X)
		if size.X < m.Width {
			shrinkRow(rows[y], m, y*m.Height/size.Y, (y+1)*m.Height/size.Y, signed)
		} else {
			enlargeRow(rows[y], m, y, size.Y)
		}
	}
	return rows
}

// shrinkRow keeps the pixel furthest from zero in each block of rows [from, to),
// so that point sources keep their peaks. Unless signed, any positive pixel comes first.
func shrinkRow(dst []float32, m *sky.Image, from, to int, signed bool) {
	// A float32's bits order as its magnitude does, and integers compare without
	// a branch. Rotating makes the sign the least bit; flipping it puts positive first.
	turn, flip := 0, uint32(1<<31)
	if signed {
		turn, flip = 1, 0
	}
	columns := make([]uint32, m.Width)
	for y := from; y < to; y++ {
		for x, value := range m.Row(y) {
			columns[x] = max(columns[x], bits.RotateLeft32(math.Float32bits(value)^flip, turn))
		}
	}
	for x := range dst {
		best := slices.Max(columns[x*m.Width/len(dst) : (x+1)*m.Width/len(dst)])
		dst[x] = math.Float32frombits(bits.RotateLeft32(best, -turn) ^ flip)
	}
}

// enlargeRow interpolates row y of height rows between the four nearest pixels.
func enlargeRow(dst []float32, m *sky.Image, y, height int) {
	south, north, up := neighbours(y, height, m.Height)
	below, above := m.Row(south), m.Row(north)
	for x := range dst {
		left, right, across := neighbours(x, len(dst), m.Width)
		dst[x] = (1-up)*((1-across)*below[left]+across*below[right]) + up*((1-across)*above[left]+across*above[right])
	}
}

// neighbours finds the two of n cells on either side of sample i of count, and the share of the second.
func neighbours(i, count, n int) (first, second int, share float32) {
	position := max(0, (float32(i)+0.5)*float32(n)/float32(count)-0.5)
	first = int(position)
	return first, min(first+1, n-1), position - float32(first)
}
