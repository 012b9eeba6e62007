package fft

import (
	"math"
	"math/cmplx"
)

//go:generate go run ./gen

// passFunc runs one stage of butterflies, whose legs are span elements apart,
// on consecutive blocks. Leg k of butterfly j, both from 1, has its twiddle's
// cosine and sine at twiddles[2((j−1)(radix−1)+k−1)].
type passFunc func(strip, twiddles []float32, span, blocks int)

const maxRadix = 5

// kernels are the inner loops for one vector width.
type kernels struct {
	lanes            int
	forward, inverse [maxRadix + 1]passFunc // by radix
	// multiply scales each lane of each element by its own real gain.
	multiply func(strip, gain []float32)
	// copyVectors copies n runs of lanes values, and copyElements of twice that.
	copyVectors, copyElements func(dst, src []float32, dstStride, srcStride, n int)
	// split replaces frequencies k and −k of the transform of a+ib, for real a and
	// b, by twice frequency k of a and of b. join undoes it, but for a factor 2.
	split, join func(strip []float32, pairs [][2]int32)
	// realParts fills dst with those of a strip, scaled.
	realParts func(dst, strip []float32, scale float32)
	// transpose is described at [Transposition]. Rows are counted in pairs of
	// values, which lets 32 bits span the largest grid.
	transpose func(dst, src []float32, dstRows, srcRows []uint32)
}

// portable returns the plain Go twins of the vector kernels.
func portable(lanes int) *kernels {
	k := &kernels{lanes: lanes, transpose: transposeGo}
	for radix := 2; radix <= maxRadix; radix++ {
		k.forward[radix], k.inverse[radix] = passGo(lanes, radix, false), passGo(lanes, radix, true)
	}
	k.multiply = func(strip, gain []float32) {
		for i := 0; i < len(gain); i += lanes {
			re, im := strip[2*i:][:lanes], strip[2*i+lanes:][:lanes]
			for lane, g := range gain[i:][:lanes] {
				re[lane] *= g
				im[lane] *= g
			}
		}
	}
	k.copyVectors, k.copyElements = copyGo(lanes), copyGo(2*lanes)
	k.split = pairsGo(lanes, func(p, q complex64) (a, b complex64) { return p + conjugate(q), timesI(conjugate(q) - p) })
	k.join = pairsGo(lanes, func(a, b complex64) (p, q complex64) { return a + timesI(b), conjugate(a - timesI(b)) })
	k.realParts = func(dst, strip []float32, scale float32) {
		for i := 0; i < len(dst); i += lanes {
			for lane, re := range strip[2*i:][:lanes] {
				dst[i+lane] = scale * re
			}
		}
	}
	return k
}

func copyGo(run int) func(dst, src []float32, dstStride, srcStride, n int) {
	return func(dst, src []float32, dstStride, srcStride, n int) {
		for i := range n {
			copy(dst[i*dstStride:][:run], src[i*srcStride:])
		}
	}
}

func pairsGo(lanes int, mix func(x, y complex64) (complex64, complex64)) func(strip []float32, pairs [][2]int32) {
	return func(strip []float32, pairs [][2]int32) {
		for _, pair := range pairs {
			p, q := strip[pair[0]:][:2*lanes], strip[pair[1]:][:2*lanes]
			for re := range lanes {
				im := re + lanes
				x, y := mix(complex(p[re], p[im]), complex(q[re], q[im]))
				p[re], p[im], q[re], q[im] = real(x), imag(x), real(y), imag(y)
			}
		}
	}
}

func transposeGo(dst, src []float32, dstRows, srcRows []uint32) {
	for block := 0; block < len(srcRows); block += 8 {
		for i, from := range srcRows[block : block+8] {
			row := (*[8]float32)(src[2*int(from):])
			for j, to := range (*[8]uint32)(dstRows[block:]) {
				dst[2*int(to)+i] = row[j]
			}
		}
	}
}

// passGo exchanges real and imaginary parts for the inverse, which conjugates
// both the butterfly and the twiddles.
func passGo(lanes, radix int, inverse bool) passFunc {
	re, im := 0, lanes
	if inverse {
		re, im = im, re
	}
	dft := [...]func(x *legs){2: dft2, 3: dft3, 4: dft4, 5: dft5}[radix]
	return func(strip, twiddles []float32, span, blocks int) {
		var x legs
		for block := range blocks {
			for j := range span {
				for lane := 0; lane < lanes; lane += 8 {
					for k := range radix {
						at := strip[2*lanes*((block*radix+k)*span+j)+lane:]
						x[k] = leg{(*[8]float32)(at[re:]), (*[8]float32)(at[im:])}
					}
					if !inverse {
						dft(&x)
					}
					for k := 1; k < radix && j > 0; k++ {
						at := 2 * ((j-1)*(radix-1) + k - 1)
						x[k].rotate(twiddles[at], twiddles[at+1])
					}
					if inverse {
						dft(&x)
					}
				}
			}
		}
	}
}

// leg is eight lanes of one input and output of a butterfly.
type leg struct{ re, im *[8]float32 }

type legs [maxRadix]leg

func (l leg) get(i int) complex64    { return complex(l.re[i], l.im[i]) }
func (l leg) set(i int, z complex64) { l.re[i], l.im[i] = real(z), imag(z) }

func (l leg) rotate(cos, sin float32) {
	for i := range 8 {
		l.re[i], l.im[i] = l.re[i]*cos-l.im[i]*sin, l.im[i]*cos+l.re[i]*sin
	}
}

func scale(z complex64, by float32) complex64 { return complex(real(z)*by, imag(z)*by) }
func conjugate(z complex64) complex64         { return complex(real(z), -imag(z)) }
func timesI(z complex64) complex64            { return complex(-imag(z), real(z)) }

func dft2(x *legs) {
	for i := range 8 {
		a, b := x[0].get(i), x[1].get(i)
		x[0].set(i, a+b)
		x[1].set(i, a-b)
	}
}

var (
	third  = complex64(cmplx.Rect(1, 2*math.Pi/3))
	fifth1 = complex64(cmplx.Rect(1, 2*math.Pi/5))
	fifth2 = complex64(cmplx.Rect(1, 4*math.Pi/5))
)

func dft3(x *legs) {
	for i := range 8 {
		a, b, c := x[0].get(i), x[1].get(i), x[2].get(i)
		even, odd := a-scale(b+c, 0.5), timesI(scale(b-c, imag(third)))
		x[0].set(i, a+b+c)
		x[1].set(i, even-odd)
		x[2].set(i, even+odd)
	}
}

func dft4(x *legs) {
	for i := range 8 {
		x0, x1, x2, x3 := x[0].get(i), x[1].get(i), x[2].get(i), x[3].get(i)
		a, b, c, d := x0+x2, x0-x2, x1+x3, timesI(x1-x3)
		x[0].set(i, a+c)
		x[1].set(i, b-d)
		x[2].set(i, a-c)
		x[3].set(i, b+d)
	}
}

func dft5(x *legs) {
	for i := range 8 {
		x0, x1, x2, x3, x4 := x[0].get(i), x[1].get(i), x[2].get(i), x[3].get(i), x[4].get(i)
		even1 := x0 + scale(x1+x4, real(fifth1)) + scale(x2+x3, real(fifth2))
		even2 := x0 + scale(x1+x4, real(fifth2)) + scale(x2+x3, real(fifth1))
		odd1 := timesI(scale(x1-x4, imag(fifth1)) + scale(x2-x3, imag(fifth2)))
		odd2 := timesI(scale(x1-x4, imag(fifth2)) - scale(x2-x3, imag(fifth1)))
		x[0].set(i, x0+(x1+x4)+(x2+x3))
		x[1].set(i, even1-odd1)
		x[2].set(i, even2-odd2)
		x[3].set(i, even2+odd2)
		x[4].set(i, even1+odd1)
	}
}
