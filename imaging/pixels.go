package imaging

import (
	"math"
	"slices"

	"github.com/visage/visage/sky"
)

var blankPixel = float32(math.NaN())

func blank(image *sky.Image) *sky.Image {
	for i := range image.Pix {
		image.Pix[i] = blankPixel
	}
	return image
}

// isSet is false for zero and for a blank.
func isSet(value float32) bool { return value < 0 || value > 0 }

// flood returns the pixels that pass a test and are joined to a seed by others that do.
func flood(g sky.Grid, seeds []int, pass func(i int) bool) []int {
	return floodOnce(g, make([]bool, g.Len()), seeds, pass)
}

// floodOnce is flood without the pixels that are taken, and takes those that it returns.
func floodOnce(g sky.Grid, taken []bool, seeds []int, pass func(i int) bool) (joined []int) {
	pending := slices.Clone(seeds)
	for len(pending) > 0 {
		i := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if i < 0 || i >= len(taken) || taken[i] || !pass(i) {
			continue
		}
		joined, taken[i] = append(joined, i), true
		x := i % g.Width
		pending = append(pending, i-min(1, x), i+min(1, g.Width-1-x), i-g.Width, i+g.Width)
	}
	return joined
}
