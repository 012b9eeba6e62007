package cpu

// multiply sets c to a·b, or adds that to it. Columns come in panels of line:
//
//	c[i*cRow+j] = Σₖ a[i*aRow+k*aStep] · b[j/line*bPanel+k*bStep+j%line]
//
// The vector versions also prefetch from the addresses of a forecast.
func multiply(c, a, b []float32, rows, columns, depth, cRow, aRow, aStep, bPanel, bStep int, accumulate bool, _ []uintptr) {
	for j := 0; j < columns; j += 4 {
		panel := b[j/line*bPanel+j%line:]
		for i := 0; i < rows; i += 3 {
			i1, i2 := min(i+1, rows-1), min(i+2, rows-1) // the last row may be done again
			sums := dots(a[i*aRow:], a[i1*aRow:], a[i2*aRow:], panel, depth, aStep, bStep)
			for row := range min(3, rows-i) {
				out, s := (*[4]float32)(c[(i+row)*cRow+j:]), &sums[row]
				if accumulate {
					s[0], s[1], s[2], s[3] = s[0]+out[0], s[1]+out[1], s[2]+out[2], s[3]+out[3]
				}
				*out = *s
			}
		}
	}
}

// dots multiplies three rows by four columns, whose sums fit in registers.
func dots(a0, a1, a2, b []float32, depth, aStep, bStep int) [3][4]float32 {
	var p0, p1, p2, p3, q0, q1, q2, q3, r0, r1, r2, r3 float32
	a0, a1 = a0[:len(a2)], a1[:len(a2)]
	for at, from := 0, 0; depth > 0; depth, at, from = depth-1, at+aStep, from+bStep {
		w, x, y, z := b[from:from+4:from+4], a0[at], a1[at], a2[at]
		p0, p1, p2, p3 = p0+x*w[0], p1+x*w[1], p2+x*w[2], p3+x*w[3]
		q0, q1, q2, q3 = q0+y*w[0], q1+y*w[1], q2+y*w[2], q3+y*w[3]
		r0, r1, r2, r3 = r0+z*w[0], r1+z*w[1], r2+z*w[2], r3+z*w[3]
	}
	return [3][4]float32{{p0, p1, p2, p3}, {q0, q1, q2, q3}, {r0, r1, r2, r3}}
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
