package gridding

import (
	"math"
	"unsafe"

	"github.com/visage/visage/internal/fft"
	"github.com/visage/visage/internal/simd"
	"github.com/visage/visage/uvdata"
)

//go:generate go run ./gen

// kernels are the inner loops for one vector width. A cell is one vector: a
// complex number for each plane of a group.
type kernels struct {
	lanes int
	// keyRows gives each frequency of n rows a key: the tile along u and v and the
	// bin, in 16 bits each. Here and below, a struct is passed as the address of a field.
	keyRows func(keys []uint64, rows *float64, n int, freq []float64, frame *float64, binShift int)
	// dropKeys marks the keys whose weights are not positive.
	dropKeys func(keys []uint64, weights []float32)
	// load fills a block for spreading, and aim for gathering. They place samples
	// just as keyRows does.
	load, aim takeFunc
	// evaluateTaps fills taps for n samples, whose positions start at uv.
	evaluateTaps func(taps []float32, uv *uint32, n int, polynomials []float32, support int)
	// evaluateWeights fills a cell for each of n samples, whose places start at w.
	evaluateWeights func(cells []float32, w *uint32, n int, table []float32, terms, binShift int)
	// expand replaces each sample's cell by its conjugate times the value.
	expand func(cells []float32, values []complex64)
	// contract adds the sum over planes of cell·weight to each sample's target.
	contract func(targets []*complex64, signs []complex64, cells, weights []float32)
	// spread adds each sample's cell, times its window, to the tile. gather is
	// its adjoint, and overwrites the cells. Both are indexed by support.
	spread, gather [maxSupport + 1]windowFunc
	// addPlane adds Re(strip·exp(−2πi·steps·phase)) to the canvas. makePlane is
	// its adjoint, and overwrites those rows of the strip, north after south.
	addPlane, makePlane screenFunc
	// correct sets n vectors of dst to scale·src·correction.
	correct func(dst, src, correction []float32, dstStride, srcStride, n int, scale float32)
	// add and copy take an even number of vectors.
	add, copy func(dst, src []float32)
	*flatKernels
}

type (
	takeFunc   func(block, runs *uint32, n int, sources *int64, frame *float64) (samples, used int)
	windowFunc func(tile, cells, taps []float32, uv [][2]uint32)
	screenFunc func(canvas, strip []float32, phase []int32, rows [][2]int32, steps int32)
)

func activeKernels() *kernels {
	if k := vectorKernels[simd.Active]; k != nil {
		return k
	}
	p := portable{fft.Lanes()}
	k := &kernels{
		lanes: p.lanes, keyRows: p.keyRows, dropKeys: p.dropKeys, load: p.take(false), aim: p.take(true),
		evaluateTaps: p.evaluateTaps, evaluateWeights: p.evaluateWeights, expand: p.expand,
		contract: p.contract, addPlane: p.addPlane, makePlane: p.makePlane, correct: p.correct,
		add: p.add, copy: func(dst, src []float32) { copy(dst, src) }, flatKernels: p.flatKernels(),
	}
	for support := minSupport; support <= maxSupport; support++ {
		k.spread[support], k.gather[support] = p.spread(support), p.gather(support)
	}
	return k
}

// portable has the plain Go twins of the vector kernels.
type portable struct{ lanes int }

// tapStride is the distance between the taps of a sample.
const tapStride = 2 * blockSamples

// place returns a sample's fixed-point coordinates. The low word of each is the
// position within a tile, and the next bits are the tile. The conversions stop
// the compiler from fusing operations, which it might do in one caller alone.
func (f *frame) place(row *uvdata.Row, mirrored bool, freq float64) (place [3]uint64) {
	if mirrored {
		freq = -freq
	}
	for axis, metres := range [3]float64{row.U, row.V, row.W} {
		turns := float64(metres*f.perMetreHz[axis]*freq) + f.shift[axis]
		place[axis] = math.Float64bits(float64((turns-math.Floor(turns))*f.scale[axis]) + 1<<52)
	}
	return place
}

func (portable) keyRows(keys []uint64, rows *float64, n int, freq []float64, at *float64, binShift int) {
	f, all := (*frame)(unsafe.Pointer(at)), unsafe.Slice((*uvdata.Row)(unsafe.Pointer(rows)), n)
	for r := range all {
		for c := range freq {
			p := f.place(&all[r], f.mirrors(&all[r]) != 0, freq[c])
			keys[r*len(freq)+c] = p[0]>>32&0xffff | p[1]>>32&0xffff<<16 | uint64(uint32(p[2])>>binShift)<<32
		}
	}
}

func (portable) dropKeys(keys []uint64, weights []float32) {
	for i, weight := range weights {
		if !(weight > 0) {
			keys[i] = dropped
		}
	}
}

// element returns the address of base[i].
func element[T any](base *T, i int64) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(base), i*int64(unsafe.Sizeof(*base))))
}

func (portable) take(aim bool) takeFunc {
	return func(to, from *uint32, n int, sources *int64, at *float64) (samples, used int) {
		b, runs, f := (*block)(unsafe.Pointer(to)), unsafe.Slice((*run)(unsafe.Pointer(from)), n), (*frame)(unsafe.Pointer(at))
		for ; used < n && samples <= fullBlock; used++ {
			r, sign := runs[used], float32(1)
			if r.mirrored() {
				sign = -1
			}
			s := element((*source)(unsafe.Pointer(sources)), int64(r.band()))
			for c := int64(r.first()); c < int64(r.first()+r.count()); c, samples = c+1, samples+1 {
				p, i := f.place(element(s.rows, int64(r.row)), r.mirrored(), *element(s.freq, c)), int64(r.row)*s.channels+c
				b.uv[samples], b.w[samples] = [2]uint32{uint32(p[0]), uint32(p[1])}, uint32(p[2])
				if value, weight := element(s.values, i&s.valueMask), *element(s.weights, i&s.weightMask); aim {
					b.targets[samples], b.values[samples] = value, complex(1, sign)
				} else {
					b.values[samples] = complex(weight*real(*value), sign*weight*imag(*value))
				}
			}
		}
		return samples, used
	}
}

// centred turns a 32-bit fraction into a place from −½ to ½.
func centred(fraction uint32) float32 { return float32(int32(fraction^1<<31)) / (1 << 32) }

func (portable) evaluateTaps(taps []float32, uv *uint32, n int, polynomials []float32, support int) {
	for i, position := range unsafe.Slice(uv, 2*n) {
		t := centred(position << tileBits)
		for j := range (support + 1) / 2 {
			var odd, even float32
			for c := polynomials[j*tapTerms:][:tapTerms]; len(c) > 1; c = c[2:] {
				odd, even = odd*(t*t)+c[0], even*(t*t)+c[1]
			}
			taps[j*tapStride+i], taps[(support-1-j)*tapStride+i] = even+odd*t, even-odd*t
		}
	}
}

func (p portable) evaluateWeights(cells []float32, w *uint32, n int, table []float32, terms, binShift int) {
	for i, depth := range unsafe.Slice(w, n) {
		t, polynomial := centred(depth<<(32-binShift)), table[int(depth>>binShift)%binSlots*terms*p.lanes:]
		cell := cells[i*p.lanes:][:p.lanes]
		clear(cell)
		for term := range terms {
			for lane, c := range polynomial[term*p.lanes:][:len(cell)] {
				cell[lane] = cell[lane]*t + c
			}
		}
	}
}

func (p portable) expand(cells []float32, values []complex64) {
	for i, value := range values {
		re, im := real(value), imag(value)
		for c := cells[i*p.lanes:][:p.lanes]; len(c) > 1; c = c[2:] {
			c[0], c[1] = c[0]*re+c[1]*im, c[0]*im-c[1]*re
		}
	}
}

func (p portable) contract(targets []*complex64, signs []complex64, cells, weights []float32) {
	for i, target := range targets {
		var re, im float32
		for at := i * p.lanes; at < (i+1)*p.lanes; at += 2 {
			c, w := cells[at:at+2], weights[at:at+2]
			re, im = re+c[0]*w[0]-c[1]*w[1], im+c[0]*w[1]+c[1]*w[0]
		}
		*target += complex(re, im*imag(signs[i]))
	}
}

// corner is where a sample's window starts in a tile buffer.
func (p portable) corner(uv [2]uint32) int {
	return int(uv[0]>>cellShift)*tileRow(p.lanes) + int(uv[1]>>cellShift)*p.lanes
}

func (p portable) spread(support int) windowFunc {
	return func(tile, cells, taps []float32, uv [][2]uint32) {
		for i, position := range uv {
			for lane := 0; lane < p.lanes; lane += 8 {
				c := (*[8]float32)(cells[i*p.lanes+lane:])
				c0, c1, c2, c3, c4, c5, c6, c7 := c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7]
				for u := range support {
					row, tapU := tile[p.corner(position)+u*tileRow(p.lanes)+lane:], taps[u*tapStride+2*i]
					for v := range support {
						t, tap := (*[8]float32)(row[v*p.lanes:]), tapU*taps[v*tapStride+2*i+1]
						t[0], t[1], t[2], t[3] = t[0]+tap*c0, t[1]+tap*c1, t[2]+tap*c2, t[3]+tap*c3
						t[4], t[5], t[6], t[7] = t[4]+tap*c4, t[5]+tap*c5, t[6]+tap*c6, t[7]+tap*c7
					}
				}
			}
		}
	}
}

func (p portable) gather(support int) windowFunc {
	return func(tile, cells, taps []float32, uv [][2]uint32) {
		for i, position := range uv {
			for lane := 0; lane < p.lanes; lane += 8 {
				var c0, c1, c2, c3, c4, c5, c6, c7 float32
				for u := range support {
					row, tapU := tile[p.corner(position)+u*tileRow(p.lanes)+lane:], taps[u*tapStride+2*i]
					for v := range support {
						t, tap := (*[8]float32)(row[v*p.lanes:]), tapU*taps[v*tapStride+2*i+1]
						c0, c1, c2, c3 = c0+tap*t[0], c1+tap*t[1], c2+tap*t[2], c3+tap*t[3]
						c4, c5, c6, c7 = c4+tap*t[4], c5+tap*t[5], c6+tap*t[6], c7+tap*t[7]
					}
				}
				*(*[8]float32)(cells[i*p.lanes+lane:]) = [8]float32{c0, c1, c2, c3, c4, c5, c6, c7}
			}
		}
	}
}

// screen is the sine and cosine of a phase in turns times 2³².
func screen(phase int32) (sin, cos float32) {
	s, c := math.Sincos(float64(phase) * (2 * math.Pi / (1 << 32)))
	return float32(s), float32(c)
}

func (p portable) addPlane(canvas, strip []float32, phase []int32, rows [][2]int32, steps int32) {
	for dy, pair := range rows {
		for lane := range p.lanes {
			sin, cos := screen(steps * phase[dy*p.lanes+lane])
			for side, row := range pair {
				canvas[(2*dy+side)*p.lanes+lane] += strip[int(row)+lane]*cos + strip[int(row)+p.lanes+lane]*sin
			}
		}
	}
}

func (p portable) makePlane(canvas, strip []float32, phase []int32, rows [][2]int32, steps int32) {
	for dy, pair := range rows {
		for lane := range p.lanes {
			sin, cos := screen(steps * phase[dy*p.lanes+lane])
			for side, row := range pair {
				pixel := canvas[(2*dy+side)*p.lanes+lane]
				strip[int(row)+lane], strip[int(row)+p.lanes+lane] = pixel*cos, pixel*sin
			}
		}
	}
}

func (p portable) correct(dst, src, correction []float32, dstStride, srcStride, n int, scale float32) {
	for i := range n {
		to, from := dst[i*dstStride:][:p.lanes], src[i*srcStride:][:p.lanes]
		for lane, c := range correction[i*p.lanes:][:p.lanes] {
			to[lane] = from[lane] * scale * c
		}
	}
}

func (portable) add(dst, src []float32) {
	for i, x := range src {
		dst[i] += x
	}
}
