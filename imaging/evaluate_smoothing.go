package imaging

import (
	"math"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/imaging/metrics"
	"github.com/visage/visage/sky"
)

// The Gaussians that smooth a model have FWHMs from 0.7 to 30 pixels, 12% apart.
const narrowestSmoothing, smoothingStep, smoothings = 0.7, 1.12, 34

// smoothingBy returns the convolution with a beam that keeps the flux.
func smoothingBy(grid sky.Grid, beam sky.Beam) func(model *sky.Image) *sky.Image {
	restorer, point := clean.NewRestorer(grid, beam), sky.NewImage(grid)
	point.Row(grid.Height / 2)[grid.Width/2] = 1
	share := float32(1 / clean.Flux(restorer.Convolve(point)))
	return func(model *sky.Image) *sky.Image {
		smoothed := restorer.Convolve(model)
		for i := range smoothed.Pix {
			smoothed.Pix[i] *= share
		}
		return smoothed
	}
}

// smoother smooths models of one size by round Gaussians, which it keeps.
type smoother struct {
	byRung [smoothings]func(*sky.Image) *sky.Image
	rung   int // the last search's best
}

func (s *smoother) smooth(model *sky.Image, rung int) *sky.Image {
	if s.byRung[rung] == nil {
		fwhm := sky.Angle(narrowestSmoothing*math.Pow(smoothingStep, float64(rung))) * model.Cell
		s.byRung[rung] = smoothingBy(model.Grid, sky.Beam{Major: fwhm, Minor: fwhm})
	}
	return s.byRung[rung](model)
}

// nearestBest walks from the last search's width for as long as the error
// falls. Models of one sky like much the same width, so that takes few steps.
func (s *smoother) nearestBest(model, truth *sky.Image) *sky.Image {
	best, from := s.smooth(model, s.rung), s.rung
	least := metrics.MSE(best, truth)
	for _, way := range []int{-1, 1} {
		for rung := from + way; rung >= 0 && rung < smoothings && s.rung == rung-way; rung += way {
			smoothed := s.smooth(model, rung)
			if mse := metrics.MSE(smoothed, truth); mse < least {
				best, least, s.rung = smoothed, mse, rung
			}
		}
	}
	return best
}

// BestSmoothing convolves a model with the round Gaussian, if any, that brings
// it closest to the truth. That gives CLEAN an advantage that no user has.
func BestSmoothing(model, truth *sky.Image) *sky.Image {
	var s smoother
	best, least := model, metrics.MSE(model, truth)
	for rung := range smoothings {
		smoothed := s.smooth(model, rung)
		if mse := metrics.MSE(smoothed, truth); mse < least {
			best, least = smoothed, mse
		}
	}
	return best
}
