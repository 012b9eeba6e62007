//go:build unix

package main

import (
	"math"
	"math/cmplx"
	"math/rand/v2"

	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/uvdata"
)

// The direct sums are taken at this many random places. Large data get fewer pixels.
const (
	leastPixels, mostPixels, pixelTerms = 8, 48, 10e6
	checkedSamples                      = 5000
)

// reference holds direct sums, by the index of their pixel or sample.
type reference struct {
	pixels, samples map[int]complex128
}

// path is how many metres further a wave from a pixel travels to one end of a baseline.
func (w workload) path(row uvdata.Row, pixel int, ignoreW bool) float64 {
	l, m := w.model.Cosines(pixel%w.model.Width, pixel/w.model.Width)
	if ignoreW {
		return row.U*l + row.V*m
	}
	return row.U*l + row.V*m + row.W*(math.Sqrt(1-l*l-m*m)-1)
}

func fringe(metres, freq float64) complex128 {
	return cmplx.Rect(1, 2*math.Pi*metres*freq/uvdata.SpeedOfLight)
}

func directSums(w workload, ignoreW bool) reference {
	random, channels := rand.New(rand.NewPCG(2, 0)), len(w.band.Freq)
	r := reference{pixels: map[int]complex128{}, samples: map[int]complex128{}}
	count := max(leastPixels, min(mostPixels, pixelTerms/len(w.band.Vis)))
	pixels, sums := make([]int, count), make([]float64, count)
	for i := range pixels {
		pixels[i] = w.randomPixel(random)
	}
	parallel.For(len(pixels), func(_, p int) {
		sum := 0.0
		for row := range w.band.Rows {
			metres := w.path(w.band.Rows[row], pixels[p], ignoreW)
			for c, freq := range w.band.Freq {
				i := row*channels + c
				sum += float64(w.band.Weight[i]) * real(complex128(w.band.Vis[i])*fringe(-metres, freq))
			}
		}
		sums[p] = sum
	})
	for p, pixel := range pixels {
		r.pixels[pixel] = complex(sums[p], 0)
	}
	for range checkedSamples {
		if i := random.IntN(len(w.band.Vis)); w.band.Weight[i] > 0 {
			var sum complex128
			for _, pixel := range w.sources {
				sum += complex(float64(w.model.Pix[pixel]), 0) * fringe(w.path(w.band.Rows[i/channels], pixel, ignoreW), w.band.Freq[i%channels])
			}
			r.samples[i] = sum
		}
	}
	return r
}

func (r reference) imageError(pixels []float32) float64 {
	return relativeError(r.pixels, func(i int) complex128 { return complex(float64(pixels[i]), 0) })
}

func (r reference) visibilityError(vis []complex64) float64 {
	return relativeError(r.samples, func(i int) complex128 { return complex128(vis[i]) })
}

func relativeError(want map[int]complex128, got func(i int) complex128) float64 {
	var difference, size float64
	for i, value := range want {
		difference, size = math.Hypot(difference, cmplx.Abs(got(i)-value)), math.Hypot(size, cmplx.Abs(value))
	}
	return difference / size
}
