// Package kernel holds the vector loops of package sparse. Each slice is at
// least as long as the first. A vector kernel does the whole vectors, and its
// plain twin the rest.
package kernel

//go:generate go run ./gen

import (
	"slices"

	"github.com/visage/visage/internal/simd"
)

// block is a whole number of vectors at every width.
const block = 16

// family is the kernels of one level.
type family struct {
	spline    func(dst, src []float32, stride int)
	addScaled func(dst, a, b []float32, scale float32)
	clamp     func(dst, a, b []float32, slope, limit float32)
	descend   func(x, gradient, ahead, offset []float32, step float32, lanes *[2][block]float32)
}

var families = [simd.AVX512 + 1]family{simd.Portable: {splineGo, addScaledGo, clampGo, descendGo}}

// Spline filters by [1 4 6 4 1]/16: dst[i] is centred on src[i+2·stride]. They must not overlap.
func Spline(dst, src []float32, stride int) {
	n, src := len(dst)&^(block-1), src[:len(dst)+4*stride]
	families[simd.Active].spline(dst[:n], src, stride)
	splineGo(dst[n:], src[n:], stride)
}

// AddScaled sets dst, which may be a or b, to a + scale·b.
func AddScaled(dst, a, b []float32, scale float32) {
	n := len(dst) &^ (block - 1)
	families[simd.Active].addScaled(dst[:n], a[:n], b[:n], scale)
	addScaledGo(dst[n:], a[n:], b[n:], scale)
}

// Clamp sets dst, which may be a or b, to slope·(a − b), kept within ±limit.
func Clamp(dst, a, b []float32, slope, limit float32) {
	n := len(dst) &^ (block - 1)
	families[simd.Active].clamp(dst[:n], a[:n], b[:n], slope, limit)
	clampGo(dst[n:], a[n:], b[n:], slope, limit)
}

// Descend sets x to max(0, ahead − step·(gradient + offset)), and gradient to
// the change in x. With pull = ahead − x, it returns Σ pull·change and the largest |pull|.
func Descend(x, gradient, ahead, offset []float32, step float32) (uphill, largest float32) {
	n := len(x) &^ (block - 1)
	var lanes [2][block]float32
	families[simd.Active].descend(x[:n], gradient[:n], ahead[:n], offset[:n], step, &lanes)
	descendGo(x[n:], gradient[n:], ahead[n:], offset[n:], step, &lanes)
	for _, sum := range lanes[0] {
		uphill += sum
	}
	return uphill, slices.Max(lanes[1][:])
}

func splineGo(dst, src []float32, stride int) {
	for i := range dst {
		dst[i] = (src[i] + src[i+4*stride] + 4*(src[i+stride]+src[i+3*stride]) + 6*src[i+2*stride]) / 16
	}
}

func addScaledGo(dst, a, b []float32, scale float32) {
	for i := range dst {
		dst[i] = a[i] + scale*b[i]
	}
}

func clampGo(dst, a, b []float32, slope, limit float32) {
	for i := range dst {
		dst[i] = min(limit, max(-limit, slope*(a[i]-b[i])))
	}
}

func descendGo(x, gradient, ahead, offset []float32, step float32, lanes *[2][block]float32) {
	uphill, largest := lanes[0][0], lanes[1][0]
	for i := range x {
		next := max(0, ahead[i]-step*(gradient[i]+offset[i]))
		pull, moved := ahead[i]-next, next-x[i]
		uphill, largest = uphill+pull*moved, max(largest, pull, -pull)
		x[i], gradient[i] = next, moved
	}
	lanes[0][0], lanes[1][0] = uphill, largest
}
