package main

import (
	"github.com/visage/visage/fits"
	"github.com/visage/visage/sky"
)

// unitPeak returns a copy with a peak of 1 and zero for each blank pixel, and
// whether there was a positive pixel to scale by.
func unitPeak(image *sky.Image) (*sky.Image, bool) {
	finite := fits.Scaled(image, 1)
	peak := float32(0)
	for _, v := range finite.Pix {
		peak = max(peak, v)
	}
	if peak == 0 {
		return finite, false
	}
	return fits.Scaled(finite, 1/float64(peak)), true
}

// drawable gives an image that has no cell one of an arcsecond, for a panel's axes.
func drawable(image *sky.Image) *sky.Image {
	shown := *image
	if shown.Cell == 0 {
		shown.Cell = sky.Arcsec
	}
	return &shown
}
