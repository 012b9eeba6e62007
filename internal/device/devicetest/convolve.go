package devicetest

import (
	"fmt"
	"math"

	"github.com/visage/visage/internal/device"
)

// eachConv covers the shipped network's layers and others, on maps that are
// smaller than a tile, ragged, and large enough for many blocks of work.
func (s *suite) eachConv(check func(*suite, device.Conv, device.Shape)) {
	const same, down, up = device.Same, device.Down, device.Up
	for _, c := range []struct {
		stencil device.Stencil
		in, out int
		size    device.Shape
	}{
		{same, 16, 16, shape(1, 1, 1)},
		{same, 16, 32, shape(2, 40, 72)},
		{same, 32, 16, shape(1, 33, 67)},
		{same, 32, 32, shape(3, 16, 24)},
		{same, 48, 80, shape(3, 5, 3)},
		{same, 64, 64, shape(2, 18, 13)},
		{same, 96, 96, shape(1, 10, 20)},
		{same, 128, 128, shape(5, 4, 4)},
		{same, 256, 256, shape(1, 2, 7)},
		{down, 16, 16, shape(1, 2, 2)},
		{down, 32, 64, shape(2, 34, 70)},
		{down, 64, 96, shape(3, 10, 6)},
		{down, 96, 128, shape(2, 8, 20)},
		{down, 256, 48, shape(1, 6, 2)},
		{up, 16, 16, shape(1, 1, 1)},
		{up, 64, 32, shape(2, 17, 35)},
		{up, 96, 64, shape(3, 5, 3)},
		{up, 128, 96, shape(2, 4, 10)},
		{up, 48, 256, shape(1, 3, 1)},
	} {
		name := fmt.Sprintf("%s %d to %d on %v", [...]string{same: "Same", down: "Down", up: "Up"}[c.stencil], c.in, c.out, c.size)
		s.run(name, func(s *suite) { check(s, device.Conv{Stencil: c.stencil, In: c.in, Out: c.out}, c.size) })
	}
}

// eachProduct is the definition of a convolution: it visits the indices of
// every product x[in]·w[weight] that is added to y[out], c.Out of them at once.
func eachProduct(c device.Conv, s device.Shape, visit func(in, weight, out int)) {
	o, side := c.Output(s), c.Side()
	for p := range o.Len() {
		item, i, j := p/(o.Width*o.Height), p/o.Width%o.Height, p%o.Width
		for k := range side * side {
			a, b := k/side, k%side
			y, x := i+a-1, j+b-1
			switch c.Stencil {
			case device.Down:
				y, x = 2*i+a, 2*j+b
			case device.Up:
				y, x = i/2, j/2
				if a != i%2 || b != j%2 {
					continue
				}
			}
			if y < 0 || y >= s.Height || x < 0 || x >= s.Width {
				continue
			}
			for channel := range c.In {
				visit(((item*s.Height+y)*s.Width+x)*c.In+channel, (k*c.In+channel)*c.Out, p*c.Out)
			}
		}
	}
}

func (s *suite) weights(c device.Conv) []float32 {
	return s.normal(c.Weights(), 1/math.Sqrt(float64(c.Weights()/c.Out)))
}

// pack returns weights packed for c or its adjoint, in a buffer that was used before.
func (s *suite) pack(weights []float32, c device.Conv, adjoint bool) device.Buffer {
	served := c
	if adjoint {
		served = c.Adjoint()
	}
	packed := s.output(s.d.PackedSize(served))
	s.d.Pack(packed, s.input(device.Float32, weights), c, adjoint)
	return packed
}

// checkEpilogues convolves x with each kind of epilogue, given the bare sums.
func (s *suite) checkEpilogues(x []float32, packed device.Buffer, c device.Conv, size device.Shape, sums []float64, names ...string) {
	o := c.Output(size)
	bias, residual, gate := s.normal(c.Out, 1), s.normal(len(sums), 1), s.normal(len(sums), 1)
	for i := 0; i < len(gate); i += 3 {
		gate[i] = 0
	}
	in := s.input(device.Feature, x)
	b, r, g := s.input(device.Float32, bias), s.input(device.Feature, residual), s.input(device.Feature, gate)
	epilogues := map[string]device.Epilogue{
		"bare": {}, "bias and rectify": {Bias: b, Rectify: true}, "bias and residual": {Bias: b, Residual: r},
		"gate": {Gate: g}, "residual": {Residual: r}, "all": {Bias: b, Rectify: true, Residual: r, Gate: g},
	}
	for _, name := range names {
		e := epilogues[name]
		want := make([]float64, len(sums))
		for i, v := range sums {
			if e.Bias.Len > 0 {
				v += float64(bias[i%c.Out])
			}
			if e.Rectify {
				v = max(v, 0)
			}
			if e.Residual.Len > 0 {
				v += float64(residual[i])
			}
			if e.Gate.Len == 0 || gate[i] > 0 {
				want[i] = v
			}
		}
		dst := s.output(device.Feature, len(want))
		s.d.Convolve(dst, in, packed, c, size, e)
		s.expect(name, dst, want, s.tol.Feature, rms(sums), o.Batch, o.Height, o.Width, c.Out)
	}
}

func checkConvolve(s *suite) {
	s.eachConv(func(s *suite, c device.Conv, size device.Shape) {
		x, w := s.normal(size.Len()*c.In, 1), s.weights(c)
		sums := make([]float64, c.Output(size).Len()*c.Out)
		eachProduct(c, size, func(in, weight, out int) {
			for k, v := range w[weight:][:c.Out] {
				sums[out+k] += float64(x[in]) * float64(v)
			}
		})
		s.checkEpilogues(x, s.pack(w, c, false), c, size, sums, "bare", "bias and rectify", "bias and residual", "all")
	})
}

func checkAdjoint(s *suite) {
	s.eachConv(func(s *suite, c device.Conv, size device.Shape) {
		dy, w := s.normal(c.Output(size).Len()*c.Out, 1), s.weights(c)
		sums := make([]float64, size.Len()*c.In)
		eachProduct(c, size, func(in, weight, out int) {
			var sum float64
			for k, v := range w[weight:][:c.Out] {
				sum += float64(dy[out+k]) * float64(v)
			}
			sums[in] += sum
		})
		s.checkEpilogues(dy, s.pack(w, c, true), c.Adjoint(), c.Output(size), sums, "bare", "gate", "residual")
	})
}

func checkWeightGradient(s *suite) {
	s.eachConv(func(s *suite, c device.Conv, size device.Shape) {
		x, dy := s.normal(size.Len()*c.In, 1), s.normal(c.Output(size).Len()*c.Out, 1)
		wantWeights, wantBias := make([]float64, c.Weights()), make([]float64, c.Out)
		eachProduct(c, size, func(in, weight, out int) {
			for k, v := range dy[out:][:c.Out] {
				wantWeights[weight+k] += float64(x[in]) * float64(v)
			}
		})
		for i, v := range dy {
			wantBias[i%c.Out] += float64(v)
		}
		dWeights, dBias := s.output(device.Float32, c.Weights()), s.output(device.Float32, c.Out)
		in, out := s.input(device.Feature, x), s.input(device.Feature, dy)
		for _, call := range []string{"first call", "second call"} {
			s.d.WeightGradient(dWeights, dBias, in, out, c, size)
			s.expect("weights, "+call, dWeights, wantWeights, s.tol.Feature, rms(wantWeights), c.Side(), c.Side(), c.In, c.Out)
			s.expect("bias, "+call, dBias, wantBias, s.tol.Feature, rms(wantBias))
		}
	})
}

func checkAdd(s *suite) {
	for _, n := range []int{16, 48 * 7, 16 * 5003} {
		a, b := s.normal(n, 1), s.normal(n, 1)
		want := widen(a)
		for i, v := range b {
			want[i] += float64(v)
		}
		dst := s.output(device.Feature, n)
		s.d.Add(dst, s.input(device.Feature, a), s.input(device.Feature, b))
		s.expect(fmt.Sprint(n, " numbers"), dst, want, s.tol.Feature, 0)
	}
}
