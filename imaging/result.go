package imaging

import (
	"time"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/imaging/selfcal"
	"github.com/visage/visage/sky"
)

// Result is everything that Run makes of one data set.
type Result struct {
	Choice
	Beam       sky.Beam // restores every image: FittedBeam, unless Settings.Beam is set
	FittedBeam sky.Beam
	Dirty      *sky.Image // in Jy/beam
	PSF        *sky.Image // peaks at 1
	// Response is nil if the dishes are not known. Every other image and flux is
	// of the sky times the response, and so has even noise.
	Response *Response

	// Spectra is nil without Settings.JoinChannels.
	Spectra *Spectra
	// Components is the final model as a list, if Settings.SaveSourceList asks for
	// one. Each has a flux for each of the Spectra's sub-bands, or else one.
	Components []clean.Component

	// Confined says that the array is sparse, and that a compact fit checked the
	// data and, unless Settings gave one, made the mask. ExtendedFlux is what it
	// took from the baselines within a site, as lying beyond the image.
	Confined     bool
	ExtendedFlux sky.Flux
	Calibration  *SelfCalibration // nil without Settings.Selfcal

	// NoiseScales holds, for each of the data's bands, the factor that turns its
	// weights into 1/σ². It comes from the residuals of the first
	// reconstruction, and is nil if there is none.
	NoiseScales []float64

	// Reconstructions holds one entry for each method that ran, in order: none
	// for "dirty", and the CLEAN baseline first for a diffusion method.
	Reconstructions []*Reconstruction
	// Rejected, unless nil, is a diffusion method's reconstruction that fits the
	// data too poorly to be the answer. The baseline is then the only other.
	Rejected *Reconstruction
	Fluxes   Fluxes // set by Run
	Warnings []string
}

// Final returns the reconstruction by the method that was asked for, by its
// baseline if that was rejected, or nil if it was "dirty".
func (r *Result) Final() *Reconstruction {
	if len(r.Reconstructions) == 0 {
		return nil
	}
	return r.Reconstructions[len(r.Reconstructions)-1]
}

// Choice is an image's grid, with the reasons for it.
type Choice struct {
	Grid sky.Grid
	// CellReason and SizeReason are phrases such as "a quarter of the finest
	// fringe". They are empty where Settings gave the value.
	CellReason, SizeReason string
}

// Reconstruction is one method's image of the sky.
type Reconstruction struct {
	Method   string
	Model    *sky.Image // in Jy/pixel
	Residual *sky.Image // in Jy/beam: data minus model, weighted like the dirty image
	Image    *sky.Image // in Jy/beam: the model convolved with the beam, plus the residual

	// ModelStd and ImageStd are the 1σ errors of the model before and after
	// that convolution. They are nil for CLEAN.
	ModelStd, ImageStd *sky.Image
	// Samples are the posterior's, in Jy/pixel, and nil for CLEAN. Model is their
	// average, unless MeanGiven says that the method computed it apart from them.
	Samples   []*sky.Image
	MeanGiven bool

	Flux         sky.Flux // the model's sum
	ResidualRMS  float64  // in Jy/beam
	ResidualPeak float64  // the largest magnitude, in Jy/beam
	// ChiSquared is the mean of weight·residual² over the real and imaginary
	// parts of the visibilities, with weights scaled by Result.NoiseScales.
	ChiSquared float64
	// Closures is nil unless the array is sparse or self-calibrated.
	Closures *selfcal.ClosureFit

	Iterations  int    // CLEAN components, or sampler steps
	MajorCycles int    // residuals taken from the visibilities
	Stop        string // why the method ended, as a phrase
	Elapsed     time.Duration
}
