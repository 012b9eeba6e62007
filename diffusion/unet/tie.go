package unet

import (
	"fmt"
	"math"

	"github.com/visage/visage/sky"
)

const (
	tieSide = 33
	// tieTolerance is the relative rms by which a PSF may differ: flagging a few
	// samples stays within it, and another cell, track or array does not.
	tieTolerance = 0.03
)

// Tie names the one coverage that a network was trained for.
type Tie struct {
	Cell sky.Angle `json:"cell_rad"`
	PSF  []float32 `json:"psf"` // the central 33 × 33 pixels of the natural PSF
}

// NewTie returns the tie to a centred natural PSF.
func NewTie(psf *sky.Image) *Tie {
	return &Tie{Cell: psf.Cell, PSF: psf.Reframe(tieSide, tieSide).Pix}
}

// Check refuses a natural PSF other than t's. A nil Tie takes any.
func (t *Tie) Check(psf *sky.Image) error {
	if t == nil {
		return nil
	}
	given := NewTie(psf).PSF
	var off, total float64
	for i, v := range t.PSF[:min(len(t.PSF), len(given))] {
		off, total = off+float64((v-given[i])*(v-given[i])), total+float64(v*v)
	}
	if miss := math.Sqrt(off / total); len(t.PSF) != len(given) || !(miss <= tieTolerance) {
		return fmt.Errorf("the prior was trained for another coverage: its PSF, at a cell of %s, differs by %.0f%% from this one, at %s; "+
			"use its cell and selection, train one --for these data, or leave out --prior", t.Cell, 100*miss, psf.Cell)
	}
	return nil
}
