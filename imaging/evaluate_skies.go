package imaging

import (
	"cmp"
	"fmt"
	"math"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/sky"
)

// ReadSkies returns the planes of FITS images and cubes for Evaluate, with each
// file scaled so that its brightest pixel is 1.
func ReadSkies(paths ...string) (skies []*sky.Image, err error) {
	for _, path := range paths {
		cube, err := fits.ReadImage(path)
		if err != nil {
			return nil, err
		}
		planes, peak := cube.StokesI(), 0.0
		for _, plane := range planes {
			peak = max(peak, plane.Peak())
		}
		if peak == 0 || math.IsInf(peak, 0) {
			return nil, fmt.Errorf("%s: its brightest pixel of Stokes I is not a number above zero: give an image of the sky", path)
		}
		for _, plane := range planes {
			skies = append(skies, fits.Scaled(plane, 1/peak))
		}
	}
	return skies, nil
}

// FitInto centres an image in a square with no cell, and shrinks it by area if
// it is larger, keeping its flux. Negative and blank pixels become zero.
func FitInto(image *sky.Image, side int) *sky.Image {
	whole := max(side, image.Width, image.Height)
	square, out := image.Reframe(whole, whole), sky.NewImage(sky.Grid{Width: side, Height: side})
	zoom := float64(side) / float64(whole)
	// Pixel i overlaps the new pixels first and first+1.
	overlap := func(i int) (first int, shares [2]float64) {
		first = int(float64(i) * zoom)
		share := min(1, (float64(first+1)-float64(i)*zoom)/zoom)
		return first, [2]float64{share, 1 - share}
	}
	for i, v := range square.Pix {
		x, across := overlap(i % whole)
		y, up := overlap(i / whole)
		for corner := range 4 {
			if dx, dy := corner%2, corner/2; v > 0 && x+dx < side && y+dy < side {
				out.Row(y + dy)[x+dx] += v * float32(across[dx]*up[dy])
			}
		}
	}
	return out
}

// truthOf fits a sky into the experiment's grid. Shrinking adds pixels up, so a
// sky that it shrinks is brought back to its peak.
func (e Experiment) truthOf(image *sky.Image) *sky.Image {
	own := max(image.Width, image.Height)
	side := cmp.Or(e.Size, max(MinSize, own))
	if e.UVMask != nil {
		side = e.UVMask.Width
	}
	truth := FitInto(image, side)
	if side < own && truth.Peak() > 0 {
		return fits.Scaled(truth, image.Peak()/truth.Peak())
	}
	return truth
}
