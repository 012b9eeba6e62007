package fft

import "slices"

// lookahead is how many blocks ahead the vector kernel prefetches. It reads that
// far past the end of its tables.
const lookahead = 6

// Transposition moves values between two layouts, A and B, in blocks of 8×8:
// value j of a block's row i in A is value i of its row j in B. It is safe for
// concurrent use once built.
type Transposition struct {
	kernel       func(dst, src []float32, dstRows, srcRows []uint32)
	rowsA, rowsB []uint32
	sizeA, sizeB int
}

// NewTransposition returns one with no blocks.
func NewTransposition() *Transposition { return &Transposition{kernel: activeKernels().transpose} }

// Add appends a square of side n, a multiple of 8, whose row i starts at
// rowA(i) in A and whose row j starts at rowB(j) in B. Those must be even.
func (t *Transposition) Add(n int, rowA, rowB func(int) int) {
	for i := 0; i < n; i += 8 {
		for j := 0; j < n; j += 8 {
			for k := range 8 {
				a, b := rowA(i+k)+j, rowB(j+k)+i
				t.rowsA, t.rowsB = append(t.rowsA, uint32(a/2)), append(t.rowsB, uint32(b/2))
				t.sizeA, t.sizeB = max(t.sizeA, a+8), max(t.sizeB, b+8)
			}
		}
	}
	if uint64(max(t.sizeA, t.sizeB)) > 1<<33 {
		panic("fft: the array is too large")
	}
	t.rowsA, t.rowsB = slices.Grow(t.rowsA, 8*lookahead), slices.Grow(t.rowsB, 8*lookahead)
}

// ToB copies the blocks from a to b.
func (t *Transposition) ToB(b, a []float32) { t.kernel(b[:t.sizeB], a[:t.sizeA], t.rowsB, t.rowsA) }

// ToA copies the blocks from b to a.
func (t *Transposition) ToA(a, b []float32) { t.kernel(a[:t.sizeA], b[:t.sizeB], t.rowsA, t.rowsB) }

// NewTurn returns the step between the two passes of a 2-D transform. A is a
// strip, of which the given elements, a multiple of Lanes in number, move. B is
// a series of strips, stride values apart: the i-th of the elements becomes
// lane i%Lanes of strip i/Lanes, and its lanes become the first elements there.
func NewTurn(elements []int, stride int) *Transposition {
	t, lanes := NewTransposition(), Lanes()
	for first := 0; first < len(elements); first += lanes {
		t.addTurn(elements[first:first+lanes], first/lanes*stride)
	}
	return t
}

// addTurn moves one element for each lane to the strip that starts at offset in B.
func (t *Transposition) addTurn(elements []int, offset int) {
	lanes := len(elements)
	for _, part := range []int{0, lanes} {
		t.Add(lanes,
			func(i int) int { return 2*lanes*elements[i] + part },
			func(j int) int { return offset + 2*lanes*j + part })
	}
}
