package imaging

import (
	"math"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/sky"
)

const (
	// indexSigma is the brightness, over the whole band's noise, below which the index is blank.
	indexSigma = 10
	// A fit that takes more steps, or goes steeper, is no power law.
	indexSteps, steepestIndex = 20, 20
)

// powerLaw fits S·gain·exp(αx) to one pixel's values by weighted least squares.
// Unlike a fit to their logarithms, noise does not bias it or break it.
type powerLaw struct {
	x, weight    []float64 // ln(ν/ν₀), and 1/σ²
	value, gains []float64
}

// fitIndex fits each pixel of the sub-bands' images, once they have one beam.
func (s *Spectra) fitIndex() {
	common, grid, n := s.commonBeam(), s.Subbands[0].Image.Grid, len(s.Subbands)
	images, x, weight := make([]*sky.Image, n), make([]float64, n), make([]float64, n)
	for b, band := range s.Subbands {
		images[b], x[b] = band.Image.Clone(), math.Log(band.Frequency/s.Frequency)
		clean.Smooth(images[b], band.Beam, common)
		// Smoothing changes the noise, and emission may fill the image: what the residual holds is a bound.
		noise := min(clean.Noise(band.Response.blanked(images[b])), clean.Noise(band.Residual)*common.Area(1)/band.Beam.Area(1))
		weight[b] = math.Pow(max(noise, 1e-7*images[b].Peak(), math.SmallestNonzeroFloat32), -2)
	}
	s.Index, s.IndexStd = blank(sky.NewImage(grid)), blank(sky.NewImage(grid))
	if s.Subbands[0].Response != nil {
		s.CorrectedIndex = blank(sky.NewImage(grid))
	}
	parallel.Chunks(grid.Len(), pixelsPerTask, func(_, lo, hi int) {
		law := powerLaw{x, weight, make([]float64, n), make([]float64, n)}
		for i := lo; i < hi; i++ {
			var sum, weights float64
			for b, image := range images {
				law.value[b], law.gains[b] = float64(image.Pix[i]), 1
				sum, weights = sum+weight[b]*law.value[b], weights+weight[b]
			}
			if sum > 0 && sum*sum > indexSigma*indexSigma*weights {
				s.fitPixel(&law, i)
			}
		}
	})
}

func (s *Spectra) fitPixel(law *powerLaw, i int) {
	for b, band := range s.Subbands {
		if band.Response.ofMosaic() && band.Response.Pix[i] == 0 {
			law.gains[b] = 0
		}
	}
	if s.Index.Pix[i], s.IndexStd.Pix[i] = law.fit(); s.CorrectedIndex == nil {
		return
	}
	for b, band := range s.Subbands {
		if law.gains[b] = float64(band.Response.Pix[i]); law.gains[b] < band.Response.Limit {
			law.gains[b] = 0
		}
	}
	s.CorrectedIndex.Pix[i], _ = law.fit()
}

// fit returns α and its standard error, or blanks. Values with no gain do not count.
func (p *powerLaw) fit() (index, std float32) {
	alpha := 0.0
	for range indexSteps {
		// Sums of weight·m²·xᵏ and weight·m·value·xᵏ, for the model m with S = 1.
		var m0, m1, m2, v0, v1 float64
		for b, x := range p.x {
			m := p.gains[b] * math.Exp(alpha*x)
			wm := p.weight[b] * m
			m0, m1, m2, v0, v1 = m0+wm*m, m1+wm*m*x, m2+wm*m*x*x, v0+wm*p.value[b], v1+wm*p.value[b]*x
		}
		flux, spread := v0/m0, m2-m1*m1/m0
		step := (v1 - flux*m1) / (flux * spread)
		if !(flux > 0 && spread > 1e-9*m2 && math.Abs(alpha) < steepestIndex) {
			break
		}
		if alpha += max(-1, min(1, step)); math.Abs(step) < 1e-4 {
			return float32(alpha), float32(1 / (flux * math.Sqrt(spread)))
		}
	}
	return blankPixel, blankPixel
}

// commonBeam is that of the spectral index.
func (s *Spectra) commonBeam() sky.Beam {
	var beams []sky.Beam
	for _, band := range s.Subbands {
		beams = append(beams, band.Beam)
	}
	return sky.CommonBeam(beams...)
}
