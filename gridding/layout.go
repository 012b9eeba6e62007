package gridding

import (
	"fmt"
	"math"

	"github.com/visage/visage/internal/fft"
	"github.com/visage/visage/internal/ints"
	"github.com/visage/visage/sky"
)

// layout is how a plan reaches its accuracy.
type layout struct {
	*kernels
	sizeU, sizeV int    // of the oversampled grid
	kernel       window // along both u and v
	w            wTerm
}

const (
	// sideUnit divides the sides of the oversampled grid, so they hold whole vectors.
	sideUnit = 16
	// minSide is no less than a patch, so that one wraps round at most once.
	minSide = tileSide + sideUnit
	// rounding is float32's error before the corrections amplify it.
	rounding = 6e-8
	// maxCycles bounds a baseline in cycles per pixel, so that float64 still holds its phase.
	maxCycles = 1 << 20
)

// chooseLayout returns the fastest layout whose errors along u, v and w and
// from rounding, added in squares, are within the accuracy.
func chooseLayout(grid sky.Grid, reach extent, options Options) (layout, error) {
	if max(reach.u, reach.v)*float64(grid.Cell) > maxCycles {
		return layout{}, fmt.Errorf("a baseline of %.3g wavelengths is far too long for a cell of %v: check the units of both",
			max(reach.u, reach.v), grid.Cell)
	}
	var best layout
	bestCost, tolerance, kernels := math.Inf(1), 0.95*options.Accuracy, activeKernels()
	for _, w := range wChoices(grid, reach, options) {
		spare := tolerance*tolerance - w.misfit*w.misfit
		for support := minSupport; support <= maxSupport; support++ {
			// More oversampling than aliasing needs tames the rounding.
			for _, share := range []float64{0.45, 0.1} {
				oversampling, ok := leastOversampling(support, math.Sqrt(share*spare))
				if !ok {
					continue
				}
				l := layout{kernels: kernels, sizeU: oversample(grid.Width, oversampling), sizeV: oversample(grid.Height, oversampling), w: w}
				oversampling = min(float64(l.sizeU)/float64(grid.Width), float64(l.sizeV)/float64(grid.Height), 3)
				l.kernel = newWindow(support, oversampling)
				aliased, rounded := aliasing(support, oversampling), rounding*l.kernel.gain()*l.kernel.gain()*w.gain()
				if cost := l.cost(grid, reach); cost < bestCost && 2*aliased*aliased+rounded*rounded <= spare {
					best, bestCost = l, cost
				}
			}
		}
	}
	if best.kernels == nil {
		return layout{}, fmt.Errorf("w reaches %.3g wavelengths, which needs over %d planes for a field of %v: "+
			"image a smaller field, or leave out the longest baselines",
			reach.w, maxPlanes, grid.Cell*sky.Angle(max(grid.Width, grid.Height)))
	}
	return best, nil
}

func oversample(pixels int, by float64) int {
	cells := max(float64(pixels)*by, minSide)
	return sideUnit * fft.GoodSize(int(math.Ceil(cells/sideUnit)))
}

// wChoices lists the ways to treat w that leave room for the other errors.
func wChoices(grid sky.Grid, reach extent, options Options) []wTerm {
	if options.IgnoreW {
		return []wTerm{flatSky(0)}
	}
	l, m := grid.Cosines(0, 0)
	depth := -sky.NMinusOne(min(1, l*l+m*m))
	if phase := 2 * math.Pi * reach.w * depth; phase <= options.Accuracy/2 {
		return []wTerm{flatSky(phase)}
	}
	var choices []wTerm
	for planes := 1; planes <= maxSupport; planes++ {
		if w := interpolatedPlanes(planes, reach.w, depth); w.misfit <= 0.85*options.Accuracy {
			choices = append(choices, w)
		}
	}
	for support := minSupport; support <= maxSupport; support++ {
		if oversampling, ok := leastOversampling(support, options.Accuracy/2); ok {
			if w := griddedPlanes(newWindow(support, oversampling), reach.w, depth); w.bins <= maxPlanes {
				choices = append(choices, w)
			}
		}
	}
	return choices
}

// cost estimates the nanoseconds of one transform on one core.
func (l layout) cost(grid sky.Grid, reach extent) float64 {
	const (
		perVisit     = 6.0  // of a sample by a group of planes
		perTap       = 0.45 // likewise
		perButterfly = 0.05 // for each cell and halving of an FFT
		perCell      = 1.3  // to move it in and out of an FFT
		perNewCell   = 1.0  // to get its memory
	)
	together := l.lanes / 2
	visits := float64(ints.CeilDiv(l.w.support, together))
	if l.w.bins > 1 {
		visits = 1 + float64(l.w.support-1)/float64(together)
	}
	taps := l.kernel.support * l.kernel.support
	if l.flat() {
		taps = l.kernel.support * flatVectors(l.kernel.support)
	}
	filled := min(1, 2*reach.v*float64(grid.Cell))
	if l.w.step == 0 {
		filled = min(1, reach.v*float64(grid.Cell))
	}
	cells := float64(l.sizeV) * (filled*float64(l.sizeU) + float64(grid.Width))
	return float64(reach.samples)*visits*(perVisit+perTap*float64(taps)) +
		cells*(perNewCell+float64(l.w.planes())*(perCell+perButterfly*math.Log2(float64(max(l.sizeU, l.sizeV)))))
}
