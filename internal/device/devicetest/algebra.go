package devicetest

import (
	"fmt"
	"math"
	"slices"

	"github.com/visage/visage/internal/device"
)

// eachBatch runs check on items that are shorter and longer than vectors and
// blocks of work. Those of odd length also start at odd addresses.
func (s *suite) eachBatch(check func(s *suite, batch, n int)) {
	for _, size := range [][2]int{{1, 1}, {5, 1}, {3, 7}, {2, 256}, {16, 100}, {3, 1031}, {2, 40004}} {
		s.run(fmt.Sprintf("%d items of %d", size[0], size[1]), func(s *suite) {
			s.margin += size[1] % 2
			check(s, size[0], size[1])
		})
	}
}

// hostTerm is a device.Term whose buffers are on the host; nil is left out.
type hostTerm struct {
	gain           float32
	num, den, x, y []float32
}

func broadcast(values []float32, i int) float64 {
	if values == nil {
		return 1
	}
	return float64(values[i%len(values)])
}

func (t hostTerm) at(item, i int) float64 {
	if broadcast(t.den, item) == 0 {
		return 0
	}
	return float64(t.gain) * broadcast(t.num, item) / broadcast(t.den, item) * broadcast(t.x, i) * broadcast(t.y, i)
}

func checkCombine(s *suite) {
	s.eachBatch(func(s *suite, batch, n int) {
		some := func(lengths ...int) []float32 {
			if length := lengths[s.random.IntN(len(lengths))]; length > 0 {
				return s.normal(length, 1)
			}
			return nil
		}
		for trial := range max(device.MaxTerms, min(24, 100000/(batch*n))) {
			old := s.normal(batch*n, 1)
			dst := s.variable(old)
			if trial%3 == 0 {
				dst = s.output(device.Float32, batch*n)
			}
			want := make([]float64, batch*n)
			var terms []device.Term
			var typical float64
			what := "sum of"
			for range 1 + trial%device.MaxTerms {
				h := hostTerm{s.normal(1, 1)[0], some(0, 1, batch), some(0, 1, batch), some(0, n, batch*n, batch*n), some(0, 0, n, batch*n)}
				if len(h.den) > 1 {
					h.den[s.random.IntN(batch)] = 0
				}
				put := func(values []float32) device.Buffer { return s.input(device.Float32, values) }
				term := device.Term{Gain: h.gain, Num: put(h.num), Den: put(h.den), X: put(h.x), Y: put(h.y)}
				alias := ""
				switch choice := s.random.IntN(3); {
				case trial%3 != 0 && choice == 0:
					h.x, term.X, alias = old, dst, " X=dst"
				case trial%3 != 0 && choice == 1:
					h.y, term.Y, alias = old, dst, " Y=dst"
				}
				terms = append(terms, term)
				what += fmt.Sprintf(" {lengths Num %d Den %d X %d Y %d%s}", len(h.num), len(h.den), len(h.x), len(h.y), alias)
				for i := range want {
					v := h.at(i/n, i)
					want[i] += v
					typical += math.Abs(v) / float64(len(want))
				}
			}
			s.d.Combine(dst, batch, terms...)
			s.expect(what, dst, want, s.tol.Float32, typical, batch, n)
		}
	})
}

func checkDot(s *suite) {
	check := func(s *suite, batch, n int) {
		x, y := s.normal(batch*n, 1), s.normal(batch*n, 3)
		cross, square := make([]float64, batch), make([]float64, batch)
		for i := range x {
			cross[i/n] += float64(x[i]) * float64(y[i])
			square[i/n] += float64(x[i]) * float64(x[i])
		}
		a, b, dst := s.input(device.Float32, x), s.input(device.Float32, y), s.output(device.Float32, batch)
		const precision = 1e-6
		s.d.Dot(dst, a, a)
		s.expect("a·a", dst, square, precision, 0)
		s.d.Dot(dst, a, b)
		s.expect("a·b", dst, cross, precision, 3*math.Sqrt(float64(n)))
		first := widen(s.download(dst))
		s.d.Dot(dst, a, b)
		s.expect("a·b again", dst, first, 0, 0)
	}
	s.eachBatch(check)
	s.run("long", func(s *suite) { check(s, 1, 1<<20) })
}

func checkInverseRoot(s *suite) {
	s.eachBatch(func(s *suite, batch, n int) {
		x, want := s.normal(batch*n, 8), make([]float64, batch*n)
		for i, v := range x {
			x[i] = float32(math.Exp(float64(v)))
			want[i] = math.Exp(-float64(v) / 2)
		}
		b := s.variable(x)
		s.d.InverseRoot(b, b)
		s.expect("1/√x", b, want, s.tol.Float32, 0)
	})
}

func checkPaste(s *suite) {
	for _, r := range []device.Rectangle{
		{Width: 1, Height: 1},
		{Width: 19, Height: 7, DstStride: 19, SrcStride: 50, MirrorX: true},
		{Width: 300, Height: 130, DstStride: 301, SrcStride: 300, Add: true, MirrorY: true},
	} {
		old, src := s.normal((r.Height-1)*r.DstStride+r.Width, 1), s.normal((r.Height-1)*r.SrcStride+r.Width, 1)
		want := widen(old)
		for i := range r.Width * r.Height {
			at := i/r.Width*r.DstStride + i%r.Width
			if !r.Add {
				want[at] = 0
			}
			x, y := i%r.Width, i/r.Width
			if r.MirrorX {
				x = r.Width - 1 - x
			}
			if r.MirrorY {
				y = r.Height - 1 - y
			}
			want[at] += float64(src[y*r.SrcStride+x])
		}
		dst := s.variable(old)
		s.d.Paste(dst, s.input(device.Float32, src), r)
		s.expect("pasted", dst, want, s.tol.Float32, 1)
	}
}

func checkNoise(s *suite) {
	s.eachBatch(func(s *suite, batch, n int) {
		keys, want := make([]float32, 2*batch), make([]float64, batch*n)
		for item := range batch {
			key := s.random.Uint64()
			if item == 1 {
				key = 0x7f800001_00000001 // as floats, a signalling NaN and a denormal
			}
			device.PutKey(keys[2*item:], key)
			for i := range n {
				a, b := device.NormalPair(key, i/2)
				want[item*n+i] = float64([]float32{a, b}[i%2])
			}
		}
		dst := s.output(device.Float32, batch*n)
		s.d.Noise(dst, s.input(device.Float32, keys))
		s.expect("noise", dst, want, s.tol.Float32, 1, batch, n)
	})
}

// tap is one element of a convolution's kernel, and its mirror image.
type tap struct {
	dx, dy int
	weight float64
}

func checkFilter(s *suite) {
	for _, c := range []struct {
		shape         device.Shape
		height, width int
	}{
		{shape(1, 16, 16), 16, 16},
		{shape(2, 16, 16), 32, 32},
		{shape(3, 16, 48), 36, 100},
		{shape(5, 10, 6), 15, 9},
		{shape(4, 48, 32), 48, 60},
		{shape(1, 160, 160), 320, 320},
		{shape(2, 150, 150), 150, 150},
	} {
		s.run(fmt.Sprintf("%v on %dx%d", c.shape, c.height, c.width), func(s *suite) {
			taps := []tap{{0, 0, 0.5}, {1, 0, 0.3}, {1, 2, -0.4}}
			for range 4 {
				taps = append(taps, tap{s.random.IntN(c.width), s.random.IntN(c.height), s.random.NormFloat64()})
			}
			spectrum := spectrumOf(taps, c.width, c.height)
			filter, err := s.d.NewFilter(c.shape, spectrum)
			if err != nil {
				s.Fatalf("NewFilter: %v", err)
			}
			defer filter.Free()

			n := c.shape.Len()
			src, scale, add := s.normal(n, 1), s.normal(n, 1), s.normal(n, 1)
			for _, variant := range []struct {
				name       string
				scale, add []float32
			}{{"plain", nil, nil}, {"scale", scale, nil}, {"add", nil, add}, {"dst is src", scale, add}, {"dst is add", scale, add}} {
				dst := s.output(device.Float32, n)
				in, added := s.input(device.Float32, src), s.input(device.Float32, variant.add)
				switch variant.name {
				case "dst is src":
					dst = s.variable(src)
					in = dst
				case "dst is add":
					dst = s.variable(add)
					added = dst
				}
				filter.Apply(dst, in, s.input(device.Float32, variant.scale), added)
				want := circularConvolution(src, variant.scale, c.shape, taps, spectrum)
				for i, v := range variant.add {
					want[i] += float64(v)
				}
				s.expect(variant.name, dst, want, s.tol.Float32, rms(want), c.shape.Batch, c.shape.Height, c.shape.Width)
			}
		})
	}
}

func shape(batch, height, width int) device.Shape {
	return device.Shape{Batch: batch, Height: height, Width: width}
}

func spectrumOf(taps []tap, width, height int) device.Spectrum {
	gain := make([]float32, width*height)
	for k := range gain {
		var sum float64
		for _, t := range taps {
			turns := float64(k%width*t.dx%width)/float64(width) + float64(k/width*t.dy%height)/float64(height)
			sum += 2 * t.weight * math.Cos(2*math.Pi*turns)
		}
		gain[k] = float32(sum)
	}
	return device.Spectrum{Width: width, Height: height, Gain: gain}
}

func circularConvolution(src, scale []float32, s device.Shape, taps []tap, grid device.Spectrum) []float64 {
	both := slices.Clone(taps)
	for _, t := range taps {
		both = append(both, tap{grid.Width - t.dx, grid.Height - t.dy, t.weight})
	}
	dst := make([]float64, len(src))
	for i := range dst {
		item, y, x := i/(s.Width*s.Height), i/s.Width%s.Height, i%s.Width
		for _, t := range both {
			if u, v := (x+t.dx)%grid.Width, (y+t.dy)%grid.Height; u < s.Width && v < s.Height {
				j := (item*s.Height+v)*s.Width + u
				dst[i] += t.weight * float64(src[j]) * broadcast(scale, j)
			}
		}
		dst[i] *= broadcast(scale, i)
	}
	return dst
}
