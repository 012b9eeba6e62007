package report

import (
	"image"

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

// shrinkRow keeps the highest pixel of each block of rows [top, bottom), or
// that furthest from zero if signed, so that point sources keep their peaks.
func shrinkRow(dst []float32, m *sky.Image, top, bottom int, signed bool) {
	for x := range dst {
		left, right := x*m.Width/len(dst), (x+1)*m.Width/len(dst)
		high := m.At(left, top)
		low := high
		for y := top; y < bottom; y++ {
			for _, value := range m.Row(y)[left:right] {
				low, high = min(low, value), max(high, value)
			}
		}
		dst[x] = high
		if signed && -low > high {
			dst[x] = low
		}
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
