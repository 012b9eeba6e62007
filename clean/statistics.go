package clean

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/floats"

	"github.com/visage/visage/clean/internal/kernel"
	"github.com/visage/visage/internal/robust"
	"github.com/visage/visage/sky"
)

// noiseSamples pixels give the noise to about 1%.
const noiseSamples = 1 << 14

// Noise estimates the standard deviation of an image's background from the
// median absolute deviation, which sources barely move. It leaves out pixels
// that are NaN or exactly zero, as those beyond the horizon are.
func Noise(m *sky.Image) float64 { return planeOf(m).noise() }

func (p plane) noise() float64 {
	step := max(1, len(p.pix)/noiseSamples)
	for step > 1 && gcd(step, p.stride) > 1 { // or the sample would be a few columns
		step++
	}
	sample := make([]float32, 0, len(p.pix)/step+1)
	for i := 0; i < len(p.pix); i += step {
		if v := p.pix[i]; v < 0 || v > 0 {
			sample = append(sample, v)
		}
	}
	centre := robust.Median(sample)
	for i, v := range sample {
		sample[i] = abs(v - centre)
	}
	return robust.SigmaPerMAD * float64(robust.Median(sample))
}

// Measure returns an image's root mean square and its largest magnitude.
func Measure(m *sky.Image) (rms, peak float64) {
	var squares float64
	for _, part := range mapParts(m.Pix, func(_ int, part []float32) [2]float64 {
		squares, peak := measure(part)
		return [2]float64{squares, peak}
	}) {
		squares, peak = squares+part[0], max(peak, part[1])
	}
	return math.Sqrt(squares / float64(len(m.Pix))), peak
}

func measure(pix []float32) (squares, peak float64) {
	for part := range slices.Chunk(pix, kernel.Block*kernel.MaxBlocks) {
		vector := blas32.Vector{N: len(part), Inc: 1, Data: part}
		squares += float64(blas32.Dot(vector, vector))
		if len(part) == kernel.Block*kernel.MaxBlocks && float64(kernel.Search(part)) < peak*(1-1e-4) {
			continue
		}
		for _, v := range part {
			if float64(abs(v)) > peak {
				peak = float64(abs(v))
			}
		}
	}
	return squares, peak
}

// Flux returns the sum of a model's pixels.
func Flux(model *sky.Image) sky.Flux {
	return sky.Flux(floats.Sum(mapParts(model.Pix, func(_ int, part []float32) float64 { return sum(part) })))
}

func sum(values []float32) (total float64) {
	for _, v := range values {
		total += float64(v)
	}
	return total
}

func abs(v float32) float32 { return math.Float32frombits(math.Float32bits(v) &^ (1 << 31)) }

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
