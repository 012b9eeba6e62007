package diffusion

import (
	"math"
	"math/rand/v2"

	"github.com/visage/visage/sky"
)

// Timesteps is T, the length of the DDPM forward process.
const Timesteps = 1000

// AlphaBar is ᾱₜ of the cosine schedule, for t from 0 to Timesteps: the share
// of the variance that is still signal.
func AlphaBar(t int) float64 {
	const (
		offset      = 0.008 // keeps the first step's noise from vanishing
		largestBeta = 0.999 // keeps the last step's signal from vanishing
	)
	if t >= Timesteps {
		return (1 - largestBeta) * AlphaBar(Timesteps-1)
	}
	cosine := func(t int) float64 { return math.Cos((float64(t)/Timesteps + offset) / (1 + offset) * math.Pi / 2) }
	ratio := cosine(t) / cosine(0)
	return ratio * ratio
}

// Sigma is the noise of xₜ/√ᾱₜ = x₀ + σε, the form that the denoiser takes.
func Sigma(t int) float64 { return math.Sqrt(1/AlphaBar(t) - 1) }

// Diffuse draws xₜ = √ᾱₜ·x₀ + √(1−ᾱₜ)·ε from the forward process.
func Diffuse(clean *sky.Image, t int, random *rand.Rand) *sky.Image {
	signal, noise := math.Sqrt(AlphaBar(t)), math.Sqrt(1-AlphaBar(t))
	noisy := sky.NewImage(clean.Grid)
	for i, v := range clean.Pix {
		noisy.Pix[i] = float32(signal*float64(v) + noise*random.NormFloat64())
	}
	return noisy
}
