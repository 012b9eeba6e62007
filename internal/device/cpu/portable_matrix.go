package cpu

// multiply sets c to a·b, or adds that to it. Columns come in panels of line:
//
//	c[i*cRow+j] = Σₖ a[i*aRow+k*aStep] · b[j/line*bPanel+k*bStep+j%line]
//
// The vector versions also prefetch from the addresses of a forecast.
func multiply(c, a, b []float32, rows, columns, depth, cRow, aRow, aStep, bPanel, bStep int, accumulate bool, _ []uintptr) {
	for j := 0; j < columns; j += 8 {
		panel := b[j/line*bPanel+j%line:]
		for i := range rows {
			out := (*[8]float32)(c[i*cRow+j:])
			if !accumulate {
				*out = [8]float32{}
			}
			s0, s1, s2, s3, s4, s5, s6, s7 := out[0], out[1], out[2], out[3], out[4], out[5], out[6], out[7]
			for k, at, from := 0, i*aRow, 0; k < depth; k, at, from = k+1, at+aStep, from+bStep {
				x, w := a[at], panel[from:from+8:from+8]
				s0, s1, s2, s3 = s0+x*w[0], s1+x*w[1], s2+x*w[2], s3+x*w[3]
				s4, s5, s6, s7 = s4+x*w[4], s5+x*w[5], s6+x*w[6], s7+x*w[7]
			}
			*out = [8]float32{s0, s1, s2, s3, s4, s5, s6, s7}
		}
	}
}

// finish copies a run of pixels through a device.Epilogue: it adds bias, raises
// values to floor, and applies residual and gate unless they are nil.
func finish(dst, src, bias, residual, gate []float32, floor float32, pixels, channels int) {
	for pixel := range pixels {
		for channel, b := range bias[:channels] {
			i := pixel*channels + channel
			v := max(src[i]+b, floor)
			if residual != nil {
				v += residual[i]
			}
			if gate != nil && !(gate[i] > 0) {
				v = 0
			}
			dst[i] = v
		}
	}
}

// matrix is one side of a Winograd transform.
type matrix [][]float32

// The matrices Bᵀ, G and Aᵀ of F(4, 3), on the points 0, ±1, ±2 and ∞
// (Lavin & Gray 2016).
var (
	inputMatrix = matrix{
		{4, 0, -5, 0, 1, 0}, {0, -4, -4, 1, 1, 0}, {0, 4, -4, -1, 1, 0},
		{0, -2, -1, 2, 1, 0}, {0, 2, -1, -2, 1, 0}, {0, 4, 0, -5, 0, 1},
	}
	weightMatrix = matrix{
		{1. / 4, 0, 0}, {-1. / 6, -1. / 6, -1. / 6}, {-1. / 6, 1. / 6, -1. / 6},
		{1. / 24, 1. / 12, 1. / 6}, {1. / 24, -1. / 12, 1. / 6}, {0, 0, 1},
	}
	outputMatrix = matrix{{1, 1, 1, 1, 1, 0}, {0, 1, -1, 2, -2, 0}, {0, 1, 1, 4, 4, 0}, {0, 1, -1, 8, -8, 1}}
)

func (m matrix) transposed() matrix {
	t := make(matrix, len(m[0]))
	for _, row := range m {
		for j, v := range row {
			t[j] = append(t[j], v)
		}
	}
	return t
}

// apply is the transform m·src·mᵀ.
func (m matrix) apply(dst, src []float32, dstRow, dstColumn, srcRow, srcColumn, n int) {
	var half [span * span * line]float32
	for channel := 0; channel < n; channel += line {
		for j := range m[0] {
			m.mix(half[j*line:], src[j*srcColumn+channel:], span*line, srcRow)
		}
		for i := range m {
			m.mix(dst[i*dstRow+channel:], half[i*span*line:], dstColumn, line)
		}
	}
}

// mix multiplies a vector of cells, each of line channels, by m.
func (m matrix) mix(dst, src []float32, dstStride, srcStride int) {
	for i, row := range m {
		multiply(dst[i*dstStride:], row, src, 1, line, len(row), 0, 0, 1, 0, srcStride, false, nil)
	}
}

// transformOutput applies outputMatrix and then finish; dstColumn is n.
func transformOutput(dst, src []float32, dstRow, dstColumn, srcRow, srcColumn, n int, bias, residual, gate []float32, floor float32) {
	outputMatrix.apply(dst, src, dstRow, dstColumn, srcRow, srcColumn, n)
	for at := 0; at < tile*dstRow; at += dstRow {
		finish(dst[at:], dst[at:], bias, part(residual, at, tile*n), part(gate, at, tile*n), floor, tile, n)
	}
}
