package devicetest

import (
	"fmt"
	"math"

	"github.com/visage/visage/internal/device"
)

func (s *suite) eachImageShape(check func(*suite, device.Shape)) {
	for _, size := range []device.Shape{shape(1, 2, 2), shape(3, 2, 6), shape(2, 16, 16), shape(2, 38, 22), shape(1, 80, 134), shape(1, 4, 1100)} {
		s.run(fmt.Sprint(size), func(s *suite) { check(s, size) })
	}
}

// sky draws unit noise with some pixels up to the given peak.
func (s *suite) sky(n int, peak float64) []float32 {
	z := s.normal(n, 1)
	for i := range z {
		if s.random.IntN(8) == 0 {
			z[i] *= float32(math.Pow(peak, s.random.Float64()))
		}
	}
	return z
}

// firstChannel is where the four numbers of pixel i start in a feature map.
func firstChannel(i int, s device.Shape) int {
	row, x := i/s.Width, i%s.Width
	return (row/2*(s.Width/2)+x/2)*device.PixelChannels + 4*(2*(row%2)+x%2)
}

func binomial(z []float64, s device.Shape) []float64 {
	dst := make([]float64, len(z))
	weights := [3]float64{0.25, 0.5, 0.25}
	for i := range dst {
		item, y, x := i/(s.Width*s.Height), i/s.Width%s.Height, i%s.Width
		for k := range 9 {
			v, u := min(max(y+k/3-1, 0), s.Height-1), min(max(x+k%3-1, 0), s.Width-1)
			dst[i] += weights[k/3] * weights[k%3] * z[(item*s.Height+v)*s.Width+u]
		}
	}
	return dst
}

func checkFeatures(s *suite) {
	check := func(s *suite, size device.Shape, z []float32) {
		wide := widen(z)
		once := binomial(wide, size)
		twice := binomial(once, size)
		want := make([]float64, 4*len(z))
		for i, v := range wide {
			for k, feature := range []float64{v, v - once[i], v - 2*once[i] + twice[i], 3 * twice[i]} {
				want[firstChannel(i, size)+k] = math.Asinh(feature)
			}
		}
		dst := s.output(device.Feature, len(want))
		s.d.Features(dst, s.input(device.Float32, z), size)
		s.expect("features", dst, want, s.tol.Feature, 1, size.Batch, size.Height/2, size.Width/2, device.PixelChannels)
	}
	s.eachImageShape(func(s *suite, size device.Shape) { check(s, size, s.sky(size.Len(), 300)) })
	s.run("bright points", func(s *suite) {
		z := make([]float32, 16*16)
		z[3*16+3], z[11*16+10] = 1e7, -1e12
		check(s, shape(1, 16, 16), z)
	})
}

func checkStack(s *suite) {
	s.eachImageShape(func(s *suite, size device.Shape) {
		var images [4]device.Buffer
		want := make([]float64, 4*size.Len())
		for k := range images {
			image := s.sky(size.Len(), 1e7)
			for i, v := range image {
				want[firstChannel(i, size)+k] = math.Asinh(float64(v))
			}
			images[k] = s.input(device.Float32, image)
		}
		dst := s.output(device.Feature, len(want))
		s.d.Stack(dst, images, size)
		s.expect("stack", dst, want, s.tol.Feature, 1, size.Batch, size.Height/2, size.Width/2, device.PixelChannels)
	})
}

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

// estimate is the definition of Layers.Estimate for one pixel's (g, r, q, v).
func estimate(raw []float64, z float64) (mean, deviation float64) {
	gate := sigmoid(raw[0] + math.Log(1+z*z/64))
	softplus := max(raw[2]-2, 0) + math.Log1p(math.Exp(-math.Abs(raw[2]-2)))
	return gate*(z+raw[1]) + (1-gate)*softplus, 2 * math.Sqrt(sigmoid(raw[3]-4))
}

// rawMap draws a last feature map, with some values that overflow a careless exp.
func (s *suite) rawMap(pixels int) []float32 {
	raw := s.normal(4*pixels, 3)
	for range pixels / 16 {
		raw[s.random.IntN(len(raw))] = []float32{-200, -30, 30, 200}[s.random.IntN(4)]
	}
	return raw
}

func checkEstimate(s *suite) {
	s.eachImageShape(func(s *suite, size device.Shape) {
		n := size.Len()
		z, raw := s.sky(n, 1e7), s.rawMap(n)
		wantMean, wantDeviation := make([]float64, n), make([]float64, n)
		for i := range z {
			wantMean[i], wantDeviation[i] = estimate(widen(raw[firstChannel(i, size):][:4]), float64(z[i]))
		}
		mean, deviation := s.output(device.Float32, n), s.output(device.Float32, n)
		s.d.Estimate(mean, deviation, s.input(device.Feature, raw), s.input(device.Float32, z), size)
		s.expect("mean", mean, wantMean, s.tol.Float32, 1, size.Batch, size.Height, size.Width)
		s.expect("deviation", deviation, wantDeviation, s.tol.Float32, 0.1, size.Batch, size.Height, size.Width)
	})
}

func pixelLoss(raw []float64, z, clean float64) float64 {
	mean, _ := estimate(raw, z)
	e := math.Abs(mean - clean)
	if e > 4 {
		return 8*e - 16
	}
	return e * e
}

func checkLoss(s *suite) {
	s.eachImageShape(func(s *suite, size device.Shape) {
		n := size.Len()
		z, raw, clean := s.sky(n, 30), s.rawMap(n), s.normal(n, 1)
		wantLoss, wantGradient := make([]float64, size.Batch), make([]float64, 4*n)
		var weight []float32
		if size.Batch > 1 {
			weight = s.normal(n, 0.5)
		}
		for i := range z {
			w := 1.0
			if weight != nil {
				weight[i] *= weight[i]
				w = float64(weight[i])
			}
			clean[i] += z[i]
			at, noisy, truth := firstChannel(i, size), float64(z[i]), float64(clean[i])
			p := widen(raw[at:][:4])
			wantLoss[i/(n/size.Batch)] += w * pixelLoss(p, noisy, truth)
			mean, deviation := estimate(p, noisy)
			wantGradient[at+3] = w * (deviation*deviation - min((mean-truth)*(mean-truth), 4)) / 4
			for k := range 3 {
				const h = 1e-6
				p[k] += h
				above := pixelLoss(p, noisy, truth)
				p[k] -= 2 * h
				wantGradient[at+k] = w * (above - pixelLoss(p, noisy, truth)) / (2 * h)
				p[k] += h
			}
		}
		loss, gradient := s.output(device.Float32, size.Batch), s.output(device.Feature, 4*n)
		s.d.Loss(loss, gradient, s.input(device.Feature, raw), s.input(device.Float32, z), s.input(device.Float32, clean),
			s.input(device.Float32, weight), size)
		s.expect("loss", loss, wantLoss, s.tol.Float32, 1)
		s.expect("gradient", gradient, wantGradient, s.tol.Feature, 2, size.Batch, size.Height/2, size.Width/2, device.PixelChannels)
	})
}
