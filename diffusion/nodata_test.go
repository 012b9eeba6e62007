package diffusion

import (
	"math"
	"testing"

	"github.com/visage/visage/internal/device/cpu"
	"github.com/visage/visage/sky"
)

func TestSamplesWithoutDataAreSkies(t *testing.T) {
	prior, err := LoadPrior(BuiltIn)
	if err != nil {
		t.Fatal(err)
	}
	sampler := Sampler{Prior: &prior.Model, Device: cpu.New(), Steps: 30, Schedule: Geometric, Seed: 1}
	draw := func(n int) (samples []*sky.Image) {
		data := &NoData{Grid: sky.Grid{Width: 45, Height: 40}, SNR: 2000}
		if err := sampler.Sample(t.Context(), data, n, func(m *sky.Image) { samples = append(samples, m) }); err != nil {
			t.Fatal(err)
		}
		return samples
	}
	dot := func(a, b []float32) (sum float64) {
		for i := range min(len(a), len(b)) {
			sum += float64(a[i]) * float64(b[i])
		}
		return sum
	}
	samples := draw(6)
	var smoothness, likeness float64
	for i, sample := range samples {
		var negative float64
		for _, v := range sample.Pix {
			negative += square(float64(min(v, 0)))
		}
		if norm := dot(sample.Pix, sample.Pix); math.Abs(norm-1) > 1e-4 || negative > 1e-3 {
			t.Errorf("sample %d has squares that sum to %g, of which %g from negative pixels", i, norm, negative)
		}
		smoothness += dot(sample.Pix, sample.Pix[1:]) / 6
		likeness += dot(sample.Pix, samples[(i+1)%6].Pix) / 6
	}
	// Noise has no smoothness; a fixed blob, or a flat haze, has a likeness near 1.
	if smoothness < 0.5 || likeness > 0.3 {
		t.Errorf("neighbouring pixels correlate by %g, and samples by %g", smoothness, likeness)
	}
	if same := dot(draw(1)[0].Pix, samples[0].Pix); math.Abs(same-1) > 1e-3 {
		t.Errorf("the first sample, drawn alone, correlates with itself by %g", same)
	}
}

// Where the estimate is right, a step must leave noise of exactly the next level.
func TestReverseStepKeepsTheNoiseLevel(t *testing.T) {
	prior, err := LoadPrior(BuiltIn)
	if err != nil {
		t.Fatal(err)
	}
	p, err := (&NoData{Grid: sky.Grid{Width: 96, Height: 96}, SNR: 1000}).problem()
	if err != nil {
		t.Fatal(err)
	}
	c, err := newChains(cpu.New(), &prior.Model, p, 1)
	defer c.Free()
	if err != nil {
		t.Fatal(err)
	}
	const sigma, next = 2.0, 1.5
	pixel := 1000 * lastLevel / 96 // of a flat sky with the right norm
	c.Device.Noise(c.noisy, c.From([]float32{1, 2}))
	c.Device.Noise(c.fresh, c.From([]float32{3, 4}))
	c.combine(c.mean, term{Gain: float32(pixel / sigma), X: c.inside})
	c.combine(c.noisy, term{Gain: 1, X: c.noisy}, term{Gain: 1, X: c.mean})
	if err := c.step.prepare(t.Context(), 0, sigma, next); err != nil {
		t.Fatal(err)
	}
	c.step.call()
	var variance float64
	for _, v := range c.noisy.Host {
		variance += square(float64(v)-pixel/next) / float64(c.noisy.Len)
	}
	if math.Abs(variance-1) > 0.05 {
		t.Errorf("the noise's variance is %g times the next level's", variance)
	}
}
