package cpu

// kernels are the inner loops of one SIMD level. Strides count float32 values.
// The portable versions define what each does; the vector ones check no bounds.
type kernels struct {
	lanes int // float32 values in a vector

	multiply func(c, a, b []float32, rows, columns, depth, cRow, aRow, aStep, bPanel, bStep int, accumulate bool, ahead []uintptr)
	finish   func(dst, src, bias, residual, gate []float32, floor float32, pixels, channels int)

	// Winograd's transforms; see winograd.go.
	transformInput, transformWeights, adjointOutput, adjointWeights transform

	transformOutput func(dst, src []float32, dstRow, dstColumn, srcRow, srcColumn, n int, bias, residual, gate []float32, floor float32)

	// Element by element, for as many as the first slice holds.
	add         func(dst, a, b []float32)
	scale       func(dst, by []float32)
	inverseRoot func(dst, src []float32)
	compress    func(dst, src []float32)
	combine     func(dst, x0, y0, x1, y1, x2, y2, x3, y3 []float32, gain0, gain1, gain2, gain3 float32)
	dot         func(a, b []float32) float64
	noise       func(dst []float32, key uint64, first int)
	blur        func(dst, before, centre, after []float32)
	features    func(f0, f1, f2, f3, z, once, twice []float32)
	estimate    func(mean, deviation, g, r, q, v, z []float32)
	loss        func(loss, g, r, q, v, z, clean []float32)
	adam        func(weights, mean, square, average, gradient []float32, scale, meanRate, squareRate, epsilon, rate, averageRate float32)
}

// transform maps a square of cells, each of n channels, to another square.
// Cell (i, j) starts at i*row + j*column, and n is a multiple of line.
type transform func(dst, src []float32, dstRow, dstColumn, srcRow, srcColumn, n int)

var portable = kernels{
	lanes:    line,
	multiply: multiply, finish: finish,
	transformInput: inputSide.apply, transformWeights: weightSide.apply, transformOutput: transformOutput,
	adjointOutput: adjointOutputSide.apply, adjointWeights: adjointWeightSide.apply,
	add: add, combine: combine, dot: dot, noise: noise, blur: blur,
	scale: scale, inverseRoot: inverseRoot, compress: compress,
	features: features, estimate: estimate, loss: loss, adam: adam,
}
