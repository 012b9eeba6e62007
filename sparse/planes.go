package sparse

import (
	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/sparse/internal/kernel"
)

const (
	// reach is how far the coarsest scale's filter looks, in pixels.
	reach = 1 << maxScales
	// pixelsPerTask is the share of an image that is worth a goroutine.
	pixelsPerTask = 1 << 16
)

// frame lays an image out as a plane, with reach zeros after each row and reach
// such rows above and below, so that filters run over it as over one line.
type frame struct {
	sky.Grid
	stride int
}

func newFrame(g sky.Grid) frame { return frame{g, g.Width + reach} }

func (f frame) newPlane() []float32 { return make([]float32, (f.Height+2*reach)*f.stride) }

func (f frame) row(plane []float32, y int) []float32 { return plane[(reach+y)*f.stride:][:f.Width] }

// each covers the image's rows, and the zeros after them, with ranges of a plane.
func (f frame) each(body func(lo, hi int)) {
	parallel.Chunks(f.Height, max(1, pixelsPerTask/f.stride), func(_, first, end int) { body((reach+first)*f.stride, (reach+end)*f.stride) })
}

func (f frame) load(plane, image []float32) {
	for y := range f.Height {
		copy(f.row(plane, y), image[y*f.Width:])
	}
}

// addTo adds scale times a plane to an image.
func (f frame) addTo(image, plane []float32, scale float32) {
	for y := range f.Height {
		row := image[y*f.Width:][:f.Width]
		kernel.AddScaled(row, row, f.row(plane, y), scale)
	}
}

// addScaled sets dst to a + scale·b.
func (f frame) addScaled(dst, a, b []float32, scale float32) {
	f.each(func(lo, hi int) { kernel.AddScaled(dst[lo:hi], a[lo:], b[lo:], scale) })
}

// smooth filters both axes with the B3 spline, its taps 2^scale apart, and takes
// the sky beyond the image as blank. It is its own adjoint. dst may be src.
func (f frame) smooth(dst, src, spare []float32, scale int) {
	across, up := 1<<scale, f.stride<<scale
	f.each(func(lo, hi int) { kernel.Spline(spare[lo:hi], src[lo-2*up:], up) })
	f.each(func(lo, hi int) {
		kernel.Spline(dst[lo:hi], spare[lo-2*across:], across)
		for end := lo + f.stride; end <= hi; end += f.stride {
			clear(dst[end-reach : end])
		}
	})
}
