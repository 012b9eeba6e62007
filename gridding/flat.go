package gridding

import (
	"unsafe"

	"github.com/visage/visage/internal/ints"
)

// On a flat sky, which has one plane, a vector holds four neighbours along v instead. For spreading,
// a tile buffer is indexed by [u][shift][v−shift][re, im]: a window that starts
// at v goes to the copy with shift v mod 4. So windows that overlap share whole
// vectors, which lets the processor forward its stores. For gathering it is
// indexed by [u][v][re, im].

const (
	flatCells  = 4                  // in a vector
	flatSpan   = 2 * (tileSide + 8) // the floats along v
	flatRow    = flatCells * flatSpan
	flatBlocks = tileSide/8 + 1 // of 8 cells along v
)

func (l *layout) flat() bool { return l.w.step == 0 }

// flatVectors is the number that a window takes along v.
func flatVectors(support int) int { return ints.CeilDiv(support, flatCells) }

// flatKernels are the inner loops for one plane.
type flatKernels struct {
	// flatTaps fills taps, indexed by [sample][tap][u, v], with zeros up to
	// maxSupport; see window.flatPolynomials.
	flatTaps func(taps []float32, uv *uint32, n int, polynomials []float32, support int)
	// spreadFlat adds a block's values, times their windows, to the tile.
	// gatherFlat is its adjoint, and adds to the block's targets.
	spreadFlat, gatherFlat [maxSupport + 1]flatFunc
	// fold adds the copies in some rows of a tile to a patch, where each 8 cells
	// along v start at an offset. unfold copies a patch to a tile for gathering.
	fold, unfold func(tile, patch []float32, offsets *[flatBlocks]int, rows, lanes int)
}

type flatFunc func(tile, taps []float32, block *uint32, n int)

// flatPolynomials returns the coefficients of the first four taps, indexed by
// [term][tap][u, v].
func (w window) flatPolynomials() []float32 {
	table := make([]float32, 2*flatCells*tapTerms)
	for j := range min(flatCells, w.support) {
		for term, c := range w.tapPolynomial(j) {
			table[2*(term*flatCells+j)], table[2*(term*flatCells+j)+1] = c, c
		}
	}
	return table
}

func (l *layout) flatOffsets() (offsets [flatBlocks]int) {
	for i := range offsets {
		offsets[i] = 8*i/l.lanes*l.pieceSize() + 8*i%l.lanes
	}
	return offsets
}

func (p *Plan) spreadFlatJob(t *tileWork, j job, patch []float32, sources []source) {
	if j.first {
		clear(patch)
	}
	for runs := j.runs; len(runs) > 0; {
		clear(t.tile[:p.patchRows()*flatRow])
		for summed := 0; summed < flushSamples && len(runs) > 0; {
			n := p.take(t, p.load, &runs, sources)
			summed += n
			p.flatTaps(t.taps, &t.uv[0][0], n, p.tapTable, p.kernel.support)
			p.spreadFlat[p.kernel.support](t.tile, t.taps, &t.uv[0][0], n)
		}
		p.fold(t.tile, patch, &t.offsets, p.patchRows(), p.lanes)
	}
}

func (p *Plan) gatherFlatJob(t *tileWork, j job, patch []float32, sources []source) {
	p.unfold(t.tile, patch, &t.offsets, p.patchRows(), p.lanes)
	for runs := j.runs; len(runs) > 0; {
		n := p.take(t, p.aim, &runs, sources)
		p.flatTaps(t.taps, &t.uv[0][0], n, p.tapTable, p.kernel.support)
		p.gatherFlat[p.kernel.support](t.tile, t.taps, &t.uv[0][0], n)
	}
}

func (p portable) flatKernels() *flatKernels {
	k := &flatKernels{flatTaps: p.flatTaps, fold: p.fold, unfold: p.unfold}
	for support := minSupport; support <= maxSupport; support++ {
		k.spreadFlat[support], k.gatherFlat[support] = p.spreadFlat(support), p.gatherFlat(support)
	}
	return k
}

func (portable) flatTaps(taps []float32, uv *uint32, n int, polynomials []float32, support int) {
	table := (*[2 * flatCells * tapTerms]float32)(polynomials)
	for i, position := range unsafe.Slice(uv, 2*n) {
		t, out := centred(position<<tileBits), taps[i/2*2*maxSupport+i%2:]
		for j := range (support + 1) / 2 {
			var odd, even float32
			for term := 0; term < tapTerms; term += 2 {
				odd, even = odd*(t*t)+table[2*(term*flatCells+j)], even*(t*t)+table[2*((term+1)*flatCells+j)]
			}
			out[2*j], out[2*(support-1-j)] = even+odd*t, even-odd*t
		}
	}
}

func (portable) spreadFlat(support int) flatFunc {
	return func(tile, taps []float32, at *uint32, n int) {
		b := (*block)(unsafe.Pointer(at))
		for i, value := range b.values[:n] {
			u, v, taps := int(b.uv[i][0]>>cellShift), int(b.uv[i][1]>>cellShift), (*[2 * maxSupport]float32)(taps[2*maxSupport*i:])
			corner := tile[u*flatRow+v%flatCells*flatSpan+2*(v-v%flatCells):]
			for du := range support {
				row, re, im := (*[2 * maxSupport]float32)(corner[du*flatRow:]), taps[2*du]*real(value), taps[2*du]*imag(value)
				for k := 1; k < min(2*support, len(row)); k += 2 {
					row[k-1], row[k] = row[k-1]+taps[k]*re, row[k]+taps[k]*im
				}
			}
		}
	}
}

func (portable) gatherFlat(support int) flatFunc {
	return func(tile, taps []float32, at *uint32, n int) {
		b := (*block)(unsafe.Pointer(at))
		for i, target := range b.targets[:n] {
			corner, taps := tile[int(b.uv[i][0]>>cellShift)*flatSpan+2*int(b.uv[i][1]>>cellShift):], (*[2 * maxSupport]float32)(taps[2*maxSupport*i:])
			var sum complex64
			for du := range support {
				var re, im float32
				row := (*[2 * maxSupport]float32)(corner[du*flatSpan:])
				for k := 1; k < min(2*support, len(row)); k += 2 {
					re, im = re+taps[k]*row[k-1], im+taps[k]*row[k]
				}
				sum += complex(taps[2*du]*re, taps[2*du]*im)
			}
			*target += complex(real(sum), imag(sum)*imag(b.values[i]))
		}
	}
}

func (portable) fold(tile, patch []float32, offsets *[flatBlocks]int, rows, lanes int) {
	for u := range rows {
		for v := range 8 * flatBlocks {
			at := offsets[v/8] + 2*u*lanes + v%8
			for shift := range min(flatCells, v+1) {
				from := u*flatRow + shift*flatSpan + 2*(v-shift)
				patch[at], patch[at+lanes] = patch[at]+tile[from], patch[at+lanes]+tile[from+1]
			}
		}
	}
}

func (portable) unfold(tile, patch []float32, offsets *[flatBlocks]int, rows, lanes int) {
	for u := range rows {
		for v := range 8 * flatBlocks {
			at := offsets[v/8] + 2*u*lanes + v%8
			tile[u*flatSpan+2*v], tile[u*flatSpan+2*v+1] = patch[at], patch[at+lanes]
		}
	}
}
