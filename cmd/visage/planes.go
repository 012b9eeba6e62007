package main

import (
	"github.com/visage/visage/fits"
	"github.com/visage/visage/sky"
)

// readPlanes returns the planes of total intensity in FITS images and cubes.
func readPlanes(paths []string) ([]*sky.Image, error) {
	var planes []*sky.Image
	for _, path := range paths {
		cube, err := fits.ReadImage(path)
		if err != nil {
			return nil, err
		}
		planes = append(planes, cube.StokesI()...)
	}
	return planes, nil
}

// unitPeak returns a copy with a peak of 1 and zero for each blank pixel, and
// whether there was a positive pixel to scale by.
func unitPeak(image *sky.Image) (*sky.Image, bool) {
	finite := fits.Scaled(image, 1)
	peak := finite.Peak()
	if peak <= 0 {
		return finite, false
	}
	return fits.Scaled(finite, 1/peak), true
}

// drawable gives an image that has no cell one of an arcsecond, for a panel's axes.
func drawable(image *sky.Image) *sky.Image {
	shown := *image
	if shown.Cell == 0 {
		shown.Cell = sky.Arcsec
	}
	return &shown
}
