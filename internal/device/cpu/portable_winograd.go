package cpu

// side is the product with one of the matrices of F(4, 3), on the points 0,
// ±1, ±2 and ∞ (Lavin & Gray 2016).
type side struct {
	in, out int
	matrix  []float32 // by rows; nil for the two that run most, which are factored
}

// Bᵀ, Aᵀ, A, G and Gᵀ.
var (
	inputSide         = side{in: span, out: span}
	outputSide        = side{in: span, out: tile}
	adjointOutputSide = side{tile, span, []float32{
		1, 0, 0, 0,
		1, 1, 1, 1,
		1, -1, 1, -1,
		1, 2, 4, 8,
		1, -2, 4, -8,
		0, 0, 0, 1,
	}}
	weightSide = side{3, span, []float32{
		1. / 4, 0, 0,
		-1. / 6, -1. / 6, -1. / 6,
		-1. / 6, 1. / 6, -1. / 6,
		1. / 24, 1. / 12, 1. / 6,
		1. / 24, -1. / 12, 1. / 6,
		0, 0, 1,
	}}
	adjointWeightSide = side{span, 3, []float32{
		1. / 4, -1. / 6, -1. / 6, 1. / 24, 1. / 24, 0,
		0, -1. / 6, 1. / 6, 1. / 12, -1. / 12, 0,
		0, -1. / 6, -1. / 6, 1. / 6, 1. / 6, 1,
	}}
)

// cellRow is up to span cells, a stride apart.
type cellRow struct {
	values []float32
	stride int
}

func (r cellRow) at(i int) *[line]float32 { return (*[line]float32)(r.values[i*r.stride:]) }

// mix sets t to the side's matrix times d, for line channels.
func (s side) mix(t, d cellRow) {
	switch {
	case s.matrix != nil:
		multiply(t.values, s.matrix, d.values, s.out, line, s.in, t.stride, s.in, 1, 0, d.stride, false, nil)
	case s.out == span:
		mixInput(t, d)
	default:
		mixOutput(t, d)
	}
}

func mixInput(t, d cellRow) {
	t0, t1, t2, t3, t4, t5 := t.at(0), t.at(1), t.at(2), t.at(3), t.at(4), t.at(5)
	d0, d1, d2, d3, d4, d5 := d.at(0), d.at(1), d.at(2), d.at(3), d.at(4), d.at(5)
	for c := range line {
		even1, odd1, even2, odd2 := d4[c]-4*d2[c], d3[c]-4*d1[c], d4[c]-d2[c], 2*(d3[c]-d1[c])
		t0[c], t5[c] = 4*d0[c]-5*d2[c]+d4[c], 4*d1[c]-5*d3[c]+d5[c]
		t1[c], t2[c], t3[c], t4[c] = even1+odd1, even1-odd1, even2+odd2, even2-odd2
	}
}

func mixOutput(t, d cellRow) {
	t0, t1, t2, t3 := t.at(0), t.at(1), t.at(2), t.at(3)
	d0, d1, d2, d3, d4, d5 := d.at(0), d.at(1), d.at(2), d.at(3), d.at(4), d.at(5)
	for c := range line {
		even1, odd1, even2, odd2 := d1[c]+d2[c], d1[c]-d2[c], d3[c]+d4[c], d3[c]-d4[c]
		t0[c], t1[c], t2[c], t3[c] = d0[c]+even1+even2, odd1+2*odd2, even1+4*even2, odd1+8*odd2+d5[c]
	}
}

// apply is the transform m·src·mᵀ, with m the side's matrix.
func (s side) apply(dst, src []float32, dstRow, dstColumn, srcRow, srcColumn, n int) {
	var half [positions * line]float32
	for channel := 0; channel < n; channel += line {
		for j := range s.in {
			s.mix(cellRow{half[j*line:], span * line}, cellRow{src[j*srcColumn+channel:], srcRow})
		}
		for i := range s.out {
			s.mix(cellRow{dst[i*dstRow+channel:], dstColumn}, cellRow{half[i*span*line:], line})
		}
	}
}

// transformOutput applies outputSide and then finish; dstColumn is n.
func transformOutput(dst, src []float32, dstRow, dstColumn, srcRow, srcColumn, n int, bias, residual, gate []float32, floor float32) {
	outputSide.apply(dst, src, dstRow, dstColumn, srcRow, srcColumn, n)
	for at := 0; at < tile*dstRow; at += dstRow {
		finish(dst[at:], dst[at:], bias, part(residual, at, tile*n), part(gate, at, tile*n), floor, tile, n)
	}
}
