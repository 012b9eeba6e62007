package imaging

import (
	"slices"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/sky"
)

const (
	// Blank sky is judged in blocks of this side, in pixels.
	blankBlock = 16
	// hiddenSigmas is the residual, at any scale, that may be emission which CLEAN left.
	hiddenSigmas = 4.5
)

// skipBlankSky narrows a support, which may be nil, to the blocks
// in and beside which CLEAN found something, or its residual shows something.
// On the rest a sampler would only spend time, and turn noise into haze.
func skipBlankSky(support []bool, model, residual *sky.Image) []bool {
	blocks := sky.NewImage(sky.Grid{Width: model.Width/blankBlock + 1, Height: model.Height/blankBlock + 1})
	// mark sets the blocks in and beside a pixel of an image that is coarser by scale.
	mark := func(image *sky.Image, i, scale int) {
		x, y := i%image.Width*scale, i/image.Width*scale
		for row := max(0, y/blankBlock-1); row < min(blocks.Height, (y+scale-1)/blankBlock+2); row++ {
			for column := max(0, x/blankBlock-1); column < min(blocks.Width, (x+scale-1)/blankBlock+2); column++ {
				blocks.Row(row)[column] = 1
			}
		}
	}
	for i, v := range model.Pix {
		if v != 0 {
			mark(model, i, 1)
		}
	}
	for scale := 1; scale <= 2*blankBlock; scale, residual = 2*scale, halved(residual) {
		level := float32(hiddenSigmas * clean.Noise(residual))
		for i, v := range residual.Pix {
			if v > level {
				mark(residual, i, scale)
			}
		}
	}
	narrowed := slices.Repeat([]bool{true}, model.Len())
	copy(narrowed, support)
	for i := range narrowed {
		narrowed[i] = narrowed[i] && blocks.At(i%model.Width/blankBlock, i/model.Width/blankBlock) == 1
	}
	return narrowed
}

// halved sums each 2×2 pixels.
func halved(image *sky.Image) *sky.Image {
	half := sky.NewImage(sky.Grid{Width: (image.Width + 1) / 2, Height: (image.Height + 1) / 2})
	for y := range image.Height {
		for x, v := range image.Row(y) {
			half.Row(y / 2)[x/2] += v
		}
	}
	return half
}
