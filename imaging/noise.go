package imaging

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/visage/visage/gridding"
	"github.com/visage/visage/internal/robust"
	"github.com/visage/visage/uvdata"
)

const (
	// pooledSamples draws the scale of a band with few samples towards that of
	// all bands, as if it had this many more.
	pooledSamples = 5
	// varianceSamples are enough for a bound on the noise.
	varianceSamples = 8192
)

// noiseScales returns the factors on each band's weights that bring the χ² of
// a fit to 1.
func noiseScales(fit gridding.Fit) []float64 {
	scales := make([]float64, len(fit.Bands))
	for i, band := range fit.Bands {
		scales[i] = 1
		if variance := (band.Sum/2 + pooledSamples*fit.Reduced()) / float64(band.Samples+pooledSamples); variance > 0 {
			scales[i] = 1 / variance
		}
	}
	return scales
}

// thermalNoise is that of the dirty image, once the job has its noise scales.
// A misfit inflates those, so the data's own scatter bounds it.
func (j *job) thermalNoise() float64 {
	return j.operator.Noise() * math.Sqrt(min(1/stat.Mean(j.NoiseScales, nil), varianceBound(j.data.Bands)))
}

// scaledChiSquared returns χ² per real number. Nil scales count as 1.
func scaledChiSquared(fit gridding.Fit, scales []float64) float64 {
	if scales == nil {
		return fit.Reduced()
	}
	total := gridding.ChiSquare{Samples: fit.Samples}
	for i, band := range fit.Bands {
		total.Sum += scales[i] * band.Sum
	}
	return total.Reduced()
}

// varianceBound returns, before there is a model, roughly the most that the
// noise's variance can be as a multiple of what the weights say. Neighbours in
// frequency or time differ by their noise and a little of the sky; failing
// those, the visibilities themselves are the bound.
func varianceBound(bands []uvdata.Band) float64 {
	var alone, byChannel, byTime []float32 // each is χ² with 2 degrees of freedom
	for _, band := range bands {
		difference := func(list *[]float32, i, k int) {
			if a, b := band.Weight[i], band.Weight[k]; a > 0 && b > 0 {
				*list = appendPower(*list, band.Vis[i]-band.Vis[k], 1/(1/a+1/b))
			}
		}
		channels, previous := len(band.Freq), map[baseline]int{}
		rows := min(len(band.Rows), max(varianceSamples/len(bands), varianceSamples/4))
		first := (len(band.Rows) - rows) / 2
		for r := first; r < first+rows && channels > 0; r++ {
			channel := r % channels
			i := r*channels + channel
			if band.Weight[i] > 0 {
				alone = appendPower(alone, band.Vis[i], band.Weight[i])
			}
			if channel > 0 {
				difference(&byChannel, i, i-1)
			}
			pair := baseline{band.Rows[r].Station1, band.Rows[r].Station2}
			if before, ok := previous[pair]; ok {
				difference(&byTime, i, before*channels+channel)
			}
			previous[pair] = r
		}
	}
	var bound float64
	for _, powers := range [][]float32{alone, byChannel, byTime} {
		if variance := float64(robust.Median(powers)) / (2 * math.Ln2); variance > 0 && (bound == 0 || variance < bound) {
			bound = variance
		}
	}
	return bound
}

func appendPower(list []float32, v complex64, weight float32) []float32 {
	return append(list, weight*(real(v)*real(v)+imag(v)*imag(v)))
}
