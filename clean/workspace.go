package clean

import (
	"runtime/debug"
	"slices"

	"github.com/visage/visage/internal/ints"
	"github.com/visage/visage/internal/memory"
	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/sky"
)

// Minor cycles and the operator take turns, so the deconvolver borrows its
// images for each spell of minor cycles, and the operator gets the same memory.

// largeImage is the number of pixels from which memory counts for more than a
// few percent of the time. Only tests change it.
var largeImage = memory.LargeImage

func (d *deconvolver) large() bool { return d.residual.Len() >= largeImage }

// borrowPlanes leaves any contents in the scales' residuals.
func (d *deconvolver) borrowPlanes() {
	for _, s := range d.scales {
		s.residual.pix = memory.Borrow[float32](&d.loan, s.residual.len())
	}
}

// resume starts a spell of minor cycles from a true residual.
func (d *deconvolver) resume(residual *sky.Image) {
	d.borrowPlanes()
	d.residual.Pix, d.next.Pix = memory.Borrow[float32](&d.loan, residual.Len()), memory.Borrow[float32](&d.loan, residual.Len())
	eachPart(len(residual.Pix), func(lo, hi int) { copy(d.residual.Pix[lo:hi], residual.Pix[lo:hi]) })
}

// convolve applies the PSF to an image, in place.
func (d *deconvolver) convolve(image *sky.Image) {
	if d.psf.gain == nil {
		if d.large() {
			d.psf.gain = memory.Borrow[float32](&d.loan, d.psf.filter.GainLen())
		} else {
			d.psf.gain = memory.Make[float32](d.psf.filter.GainLen())
		}
		d.psf.filter.Gain(d.psf.gain, d.patches.psf.Pix)
	}
	d.psf.apply(image, image)
}

// pause ends a spell, and notes the residual that it expects. Of a large image
// it lets the last true residuals go.
func (d *deconvolver) pause(result *JointResult) {
	step := d.expectedStep()
	if d.expected.pix == nil {
		d.expected = newPlane(ints.CeilDiv(d.residual.Width, step), ints.CeilDiv(d.residual.Height, step))
	}
	parallel.Chunks(d.expected.height, rowsPerTask, func(_, lo, hi int) {
		for y := lo; y < hi; y++ {
			from, to := d.residual.Row(y*step), d.expected.row(y)
			for x := range to {
				to[x] = from[x*step]
			}
		}
	})
	d.loan.Return()
	if d.large() {
		d.psf.gain, result.Residual, result.Residuals = nil, nil, nil
		debug.FreeOSMemory()
	}
}

// expectedStep is 2 where only every other pixel each way is noted.
func (d *deconvolver) expectedStep() int {
	if d.residual.Len() >= 4*largeImage {
		return 2
	}
	return 1
}

// missed returns the most by which the expected residual differs from the true one.
func (d *deconvolver) missed(residual *sky.Image) float64 {
	step, most := d.expectedStep(), make([]float32, d.expected.height)
	parallel.Chunks(d.expected.height, rowsPerTask, func(_, lo, hi int) {
		for y := lo; y < hi; y++ {
			row, worst := residual.Row(y*step), float32(0)
			for x, expected := range d.expected.row(y) {
				if miss := abs(row[x*step] - expected); miss > worst {
					worst = miss
				}
			}
			most[y] = worst
		}
	})
	return float64(slices.Max(most))
}
