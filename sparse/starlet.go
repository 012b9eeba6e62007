package sparse

import (
	"math"
	"math/bits"
	"slices"

	"github.com/visage/visage/sky"
	"github.com/visage/visage/sparse/internal/kernel"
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
	frame
	scales     []waveletScale // the finest first
	peak       float64        // of the dirty image
	smoothness float64

	threshold, knee float64
	smoothed, spare []float32 // planes
}

type waveletScale struct {
	plane []float32
	cost  float64 // of a unit coefficient, over the threshold
}

// NewIUWT returns a solver for skies with few isotropic undecimated wavelet
// coefficients. A higher smoothness brings their penalty closer to L1 and
// smooths more: 1 suits a bright sky, and 10 a faint one. Each call of Solve
// first lowers the cost of pixels where the model has emission, as in
// reweighted L1 (Candès, Wakin & Boyd 2008), so that sources keep their flux.
func NewIUWT(dirty *sky.Image, h Operator, smoothness float64) *Solver {
	count := min(maxScales, max(1, bits.Len(uint(min(dirty.Width, dirty.Height)))-3))
	f := newFrame(dirty.Grid)
	w := &starlet{frame: f, peak: dirty.Peak(), smoothness: smoothness, smoothed: f.newPlane(), spare: f.newPlane()}
	wavelet, response := make([]float32, dirty.Len()), make([]float32, dirty.Len())
	f.row(w.smoothed, dirty.Height/2)[dirty.Width/2] = 1
	for scale := range count {
		clear(wavelet)
		f.addTo(wavelet, w.smoothed, 1)
		f.smooth(w.smoothed, w.smoothed, w.spare, scale)
		f.addTo(wavelet, w.smoothed, -1)
		// The dirty image's noise has about the covariance H, and so √(ψᵀHψ) along a wavelet ψ.
		h(response, wavelet)
		w.scales = append(w.scales, waveletScale{f.newPlane(), math.Sqrt(max(0, dot(response, wavelet)))})
	}
	for i := count - 2; i >= 0; i-- {
		w.scales[i].cost = max(w.scales[i].cost, finerCost*w.scales[i+1].cost)
	}
	s := NewL1(dirty, h)
	s.wavelets = w
	return s
}

// prepare sets the penalty for a threshold, lowers the pixels' costs under the
// model, and returns the penalty's greatest curvature. H's greatest curvature
// turns Jy/beam into Jy/pixel.
func (w *starlet) prepare(costs, model []float32, threshold, curvature float64) float64 {
	w.threshold, w.knee = threshold, math.Sqrt(threshold*max(threshold, w.peak))/curvature/w.smoothness
	w.load(w.smoothed, model)
	for scale := range min(reliefScales, len(w.scales)) {
		w.smooth(w.smoothed, w.smoothed, w.spare, scale)
	}
	clear(costs)
	w.addTo(costs, w.smoothed, 1)
	for i, smoothed := range costs {
		costs[i] = float32(threshold / (1 + relief*curvature*float64(max(0, smoothed))/threshold))
	}
	// The scales' gains are positive and add up to at most 1, and the finest costs most.
	return threshold * w.scales[0].cost / w.knee
}

// addGradient adds the penalty's gradient at x.
func (w *starlet) addGradient(gradient, x []float32) {
	// Each scale's plane takes x smoothed by the finer ones, and then its cost's slope.
	w.load(w.scales[0].plane, x)
	for j, scale := range w.scales {
		coarser := w.smoothed
		if j+1 < len(w.scales) {
			coarser = w.scales[j+1].plane
		}
		w.smooth(coarser, scale.plane, w.spare, j)
		limit := float32(w.threshold * scale.cost)
		w.each(func(lo, hi int) {
			kernel.Clamp(scale.plane[lo:hi], scale.plane[lo:], coarser[lo:], limit/float32(w.knee), limit)
		})
	}
	// The adjoint runs back from the coarsest: sum ← slope + smooth(sum − slope).
	sum := w.smoothed
	clear(sum)
	for j, scale := range slices.Backward(w.scales) {
		w.addScaled(sum, sum, scale.plane, -1)
		w.smooth(sum, sum, w.spare, j)
		w.addScaled(sum, sum, scale.plane, 1)
	}
	w.addTo(gradient, sum, 1)
}
