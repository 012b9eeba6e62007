package cpu

import (
	"math"

	"github.com/visage/visage/internal/device"
)

// Every convolution is a matrix product, whose right side is packed as
// [column/line][row][column%line] so that multiply reads it in order.

func (p *processor) PackedSize(c device.Conv) (device.Kind, int) {
	if c.Stencil == device.Same {
		return device.Float32, positions * stagger(c.In*c.Out)
	}
	return device.Float32, c.Weights()
}

func (p *processor) Pack(dst, weights device.Buffer, c device.Conv, adjoint bool) {
	w := weightView{values: weights.Host, tapStride: c.In * c.Out, inStride: c.Out, outStride: 1}
	if adjoint {
		w.inStride, w.outStride = w.outStride, w.inStride
		if c.Stencil == device.Same {
			w.first, w.tapStride = 8*w.tapStride, -w.tapStride
		}
		c = c.Adjoint()
	}
	if c.Stencil == device.Same {
		p.packWinograd(dst.Host, w, c)
	} else {
		p.packStrided(dst.Host, w, c)
	}
}

// weightView reads a layer's weights, or those of its adjoint.
type weightView struct {
	values                                []float32
	first, tapStride, inStride, outStride int
}

// panel copies one tap's weights, for line outputs from out on, to dst[in][line].
func (w weightView) panel(dst []float32, tap, out, inputs int) {
	src := w.values[w.first+tap*w.tapStride+out*w.outStride:]
	if w.outStride == 1 {
		for in := range inputs {
			row := [line]float32(src[in*w.inStride:]) // through a variable, the copy is inlined
			*(*[line]float32)(dst[in*line:]) = row
		}
		return
	}
	for j := 0; j < line; j += 4 { // a transposition, since inStride is 1
		a, b, c, d := src[j*w.outStride:][:inputs], src[(j+1)*w.outStride:][:inputs], src[(j+2)*w.outStride:][:inputs], src[(j+3)*w.outStride:][:inputs]
		for in := range a {
			four := dst[in*line+j : in*line+j+4 : in*line+j+4]
			four[0], four[1], four[2], four[3] = a[in], b[in], c[in], d[in]
		}
	}
}

// epilogue is a device.Epilogue as the kernels take it.
type epilogue struct {
	bias, residual, gate []float32
	floor                float32
}

var noFloor = float32(math.Inf(-1))

// expectOutput lists the memory behind n numbers of output from at on.
func (f *forecast) expectOutput(dst []float32, e *epilogue, at, n int) {
	f.expect(e.residual, at, n)
	f.expect(e.gate, at, n)
	f.expect(dst, at, n)
}

// store finishes a run of pixels from src into dst[at:].
func (p *processor) store(dst []float32, at int, src []float32, e *epilogue, pixels, channels int) {
	n := pixels * channels
	p.finish(dst[at:at+n], src[:n], e.bias, part(e.residual, at, n), part(e.gate, at, n), e.floor, pixels, channels)
}

func (p *processor) Convolve(dst, x, packed device.Buffer, c device.Conv, s device.Shape, e device.Epilogue) {
	fused := epilogue{bias: zeros, residual: e.Residual.Host, gate: e.Gate.Host, floor: noFloor}
	if e.Bias.Len > 0 {
		fused.bias = e.Bias.Host[:c.Out]
	}
	if e.Rectify {
		fused.floor = 0
	}
	_, size := p.PackedSize(c)
	out, in, weights := dst.Host[:c.Output(s).Len()*c.Out], x.Host[:s.Len()*c.In], packed.Host[:size]
	switch c.Stencil {
	case device.Same:
		p.convolveWinograd(out, in, weights, c, s, &fused)
	case device.Down:
		p.convolveDown(out, in, weights, c, s, &fused)
	case device.Up:
		p.convolveUp(out, in, weights, c, s, &fused)
	}
}

func (p *processor) WeightGradient(dWeights, dBias, x, dy device.Buffer, c device.Conv, s device.Shape) {
	// Each share of the pixels has its own sums, laid out as weights and then bias.
	var shares []float32
	if c.Stencil == device.Same {
		shares = p.gradientWinograd(x.Host, dy.Host, c, s)
	} else {
		shares = p.gradientStrided(x.Host, dy.Host, c, s)
	}
	n := c.Weights()
	sum := func(dst []float32, at int) {
		copy(dst, shares[at:])
		for at += n + c.Out; at < len(shares); at += n + c.Out {
			p.add(dst, dst, shares[at:])
		}
	}
	p.eachChunk(1, n, func(job, _, lo, hi int) {
		sum(dWeights.Host[lo:hi], lo)
		if job == 0 && dBias.Len > 0 {
			sum(dBias.Host[:c.Out], n)
		}
	})
}

// sumRows sets dst to the sum of up to run rows that are as long as it, or adds that to it.
func (p *processor) sumRows(dst, src []float32, rows int, accumulate bool) {
	p.multiply(dst, ones[:rows], src, 1, len(dst), rows, 0, 0, 1, line, len(dst), accumulate, nil)
}
