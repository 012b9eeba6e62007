package train

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"

	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/internal/fft"
	"github.com/visage/visage/sky"
)

// The ranges in this file are choices, meant to span connected arrays and VLBI,
// snapshots and full tracks, at two to ten cells a beam.

// observer is one uv coverage, for scenes of one size.
type observer struct {
	kernel *sky.Image // H's, centred, with twice the scenes' sides
	normal device.Spectrum
	// noise returns a scene's worth of noise of covariance H.
	noise func() ([]float32, error)
}

func logUniform(random *rand.Rand, lo, hi float64) float64 {
	return lo * math.Pow(hi/lo, random.Float64())
}

// site is a station on the ground or a point in the uv plane, as east + i·north, with its weight.
type site struct {
	at     complex128
	weight float64
}

// randomArray draws three arms, a cluster, or a few scattered and unequal stations.
func randomArray(random *rand.Rand) (stations []site) {
	switch kind := random.Float64(); {
	case kind < 0.38:
		power, each := 1.1+random.Float64(), 6+random.IntN(4)
		for i := range 3 * each {
			angle := 2*math.Pi/3*float64(i%3) + 0.02*random.NormFloat64()
			stations = append(stations, site{cmplx.Rect(math.Pow(float64(1+i/3), power), angle), 1})
		}
	case kind < 0.72:
		concentration := 0.7 * random.Float64()
		for range 12 + random.IntN(34) {
			scale := math.Exp(concentration * random.NormFloat64())
			stations = append(stations, site{complex(scale*random.NormFloat64(), scale*random.NormFloat64()), 1})
		}
	default:
		inequality := max(0, 2.2*random.Float64()-0.5)
		for range 5 + random.IntN(7) {
			stations = append(stations, site{cmplx.Rect(logUniform(random, 0.1, 1), 2*math.Pi*random.Float64()), math.Exp(inequality * random.NormFloat64())})
		}
	}
	return stations
}

// randomTracks returns the uv points of a random array, with their weights.
func randomTracks(random *rand.Rand) (points []site) {
	stations := randomArray(random)
	span := logUniform(random, 0.08, 3) // radians of the Earth's turn
	if len(stations) < 12 {
		span = 0.8 + 2.2*random.Float64()
	}
	times, band := 3+int(60*span), 0.25*math.Pow(random.Float64(), 3)
	squash, tilt, turn := 0.35+0.65*math.Sqrt(random.Float64()), 0.6*random.Float64(), cmplx.Rect(1, 2*math.Pi*random.Float64())
	for t := range times {
		rotation := cmplx.Rect(1, span*(float64(t)/float64(times)-0.5))
		for i, a := range stations {
			for _, b := range stations[:i] {
				baseline := a.at - b.at
				turned := baseline * rotation
				uv := complex(real(turned), squash*((1-tilt)*imag(turned)+tilt*imag(baseline)))
				points = append(points, site{uv * turn * complex(1+band*(random.Float64()-0.5), 0), a.weight * b.weight})
			}
		}
	}
	return points
}

// randomGains grids random tracks on n×n modes, with zero frequency first and
// a mean of 1. One in four is a mask, whose measured modes weigh alike.
func randomGains(random *rand.Rand, n int) []float32 {
	points := randomTracks(random)
	var squares, total float64
	for _, p := range points {
		squares += p.weight * (real(p.at)*real(p.at) + imag(p.at)*imag(p.at))
		total += p.weight
	}
	// The rms frequency along an axis, in cycles a pixel: 0.094 is four cells a beam.
	reach, mask := logUniform(random, 0.04, 0.15), random.Float64() < 0.25
	if mask {
		reach = logUniform(random, 0.08, 0.22)
	}
	scale, hole := reach/math.Sqrt(squares/total/2), reach*logUniform(random, 0.015, 0.25)

	gains := make([]float32, n*n)
	for _, p := range points {
		u, v := scale*real(p.at), scale*imag(p.at)
		if max(math.Abs(u), math.Abs(v)) >= 0.5 || u*u+v*v < hole*hole {
			continue
		}
		x, y := int(math.Round(u*float64(n))), int(math.Round(v*float64(n)))
		gains[(n+y)%n*n+(n+x)%n] += float32(p.weight)
		gains[(n-y)%n*n+(n-x)%n] += float32(p.weight)
	}
	var sum float32
	for i, gain := range gains {
		if mask && gain > 0 {
			gains[i] = 1
		}
		sum += gains[i]
	}
	if sum == 0 {
		return randomGains(random, n)
	}
	for i := range gains {
		gains[i] *= float32(n*n) / sum
	}
	return gains
}

// randomObserver draws a coverage on a grid of at least twice the scenes' side.
func randomObserver(random *rand.Rand, side int) observer {
	n := fft.GoodSize(2 * side)
	gains, convolver := randomGains(random, n), fft.NewConvolver(n, n, n, n)
	kernel := sky.NewImage(sky.Grid{Width: n, Height: n})
	kernel.Row(n / 2)[n/2] = 1
	convolver.Apply(kernel.Pix, kernel.Pix, convolver.NewSpectrum(gains))

	roots := slices.Clone(gains)
	for i, gain := range roots {
		roots[i] = float32(math.Sqrt(float64(gain)))
	}
	root := convolver.NewSpectrum(roots)
	noise := func() ([]float32, error) {
		field := sky.NewImage(kernel.Grid)
		for i := range field.Pix {
			field.Pix[i] = float32(random.NormFloat64())
		}
		convolver.Apply(field.Pix, field.Pix, root)
		return field.Reframe(side, side).Pix, nil
	}
	return observer{kernel, device.Spectrum{Width: n, Height: n, Gain: gains}, noise}
}
