package sparse

import (
	"math"
	"math/bits"
	"slices"

	"github.com/visage/visage/internal/fft"
	"github.com/visage/visage/sky"
)

const (
	maxScales = 4
	// finerCost is the least ratio of a scale's cost to the next coarser one's.
	// Without it, scales too fine to be measured would cost nothing.
	finerCost = 2
	// A pixel's cost halves where the model, less its reliefScales finest scales,
	// is the threshold's own brightness over relief.
	relief, reliefScales = 10, 2
)

// starlet is a penalty on the isotropic undecimated wavelet transform with the
// B3 spline (Starck, Fadili & Murtagh 2007). Each coefficient costs its
// magnitude, rounded to a parabola below a knee (Huber's function), which lets
// gradient steps minimise it.
type starlet struct {
	convolver  *fft.Convolver
	scales     []waveletScale // the finest first
	peak       float64        // of the dirty image
	smoothness float64

	threshold, knee float64
	plane           []float32
}

type waveletScale struct {
	spectrum *fft.Spectrum
	cost     float64 // of a unit coefficient, over the threshold
}

// NewIUWT returns a solver for skies with few isotropic undecimated wavelet
// coefficients. A higher smoothness brings their penalty closer to L1 and
// smooths more: 1 suits a bright sky, and 10 a faint one. Each call of Solve
// first lowers the cost of pixels where the model has emission, as in
// reweighted L1 (Candès, Wakin & Boyd 2008), so that sources keep their flux.
func NewIUWT(dirty *sky.Image, h Operator, smoothness float64) *Solver {
	count := min(maxScales, max(1, bits.Len(uint(min(dirty.Width, dirty.Height)))-3))
	width, height := fft.GoodSize(dirty.Width+2<<count), fft.GoodSize(dirty.Height+2<<count)
	w := &starlet{
		convolver: fft.NewConvolver(dirty.Width, dirty.Height, width, height),
		peak:      dirty.Peak(), smoothness: smoothness, plane: make([]float32, dirty.Len()),
	}
	smooth, response := slices.Repeat([]float64{1}, width*height), make([]float32, dirty.Len())
	for scale := range count {
		across, up := splineGain(width, scale), splineGain(height, scale)
		gain := make([]float32, len(smooth))
		for i, before := range smooth {
			smooth[i] *= across[i%width] * up[i/width]
			gain[i] = float32(before - smooth[i])
		}
		// The dirty image's noise has about the covariance H, and so √(ψᵀHψ) along a wavelet ψ.
		spectrum, wavelet := w.convolver.NewSpectrum(gain), sky.NewImage(dirty.Grid)
		wavelet.Row(dirty.Height / 2)[dirty.Width/2] = 1
		w.convolver.Apply(wavelet.Pix, wavelet.Pix, spectrum)
		h(response, wavelet.Pix)
		w.scales = append(w.scales, waveletScale{spectrum, math.Sqrt(max(0, dot(response, wavelet.Pix)))})
	}
	for i := count - 2; i >= 0; i-- {
		w.scales[i].cost = max(w.scales[i].cost, finerCost*w.scales[i+1].cost)
	}
	s := NewL1(dirty, h)
	s.wavelets = w
	return s
}

// splineGain is the transform of the filter [1 4 6 4 1]/16, with its taps 2^scale apart.
func splineGain(n, scale int) []float64 {
	gain := make([]float64, n)
	for k := range gain {
		gain[k] = math.Pow(math.Cos(math.Pi*float64(k<<scale)/float64(n)), 4)
	}
	return gain
}

// prepare sets the penalty for a threshold, lowers the pixels' costs under the
// model, and returns the penalty's greatest curvature. H's greatest curvature
// turns Jy/beam into Jy/pixel.
func (w *starlet) prepare(costs, model []float32, threshold, curvature float64) float64 {
	w.threshold, w.knee = threshold, math.Sqrt(threshold*max(threshold, w.peak))/curvature/w.smoothness
	copy(costs, model)
	for _, scale := range w.scales[:min(reliefScales, len(w.scales))] {
		w.convolver.Apply(w.plane, model, scale.spectrum)
		for i, v := range w.plane {
			costs[i] -= v
		}
	}
	for i, smoothed := range costs {
		costs[i] = float32(threshold / (1 + relief*curvature*float64(max(0, smoothed))/threshold))
	}
	// The scales' gains are positive and add up to at most 1, and the finest costs most.
	return threshold * w.scales[0].cost / w.knee
}

// addGradient adds the penalty's gradient at x. Each scale is its own adjoint.
func (w *starlet) addGradient(gradient, x []float32) {
	for _, scale := range w.scales {
		limit := float32(w.threshold * scale.cost)
		slope := limit / float32(w.knee)
		w.convolver.Apply(w.plane, x, scale.spectrum)
		for i, v := range w.plane {
			w.plane[i] = min(limit, max(-limit, slope*v))
		}
		w.convolver.Apply(w.plane, w.plane, scale.spectrum)
		for i, v := range w.plane {
			gradient[i] += v
		}
	}
}
