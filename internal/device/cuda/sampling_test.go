package cuda_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/visage/visage/diffusion"
	"github.com/visage/visage/diffusion/skies"
	"github.com/visage/visage/diffusion/unet"
	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/internal/device/cpu"
	"github.com/visage/visage/internal/device/cuda"
	"github.com/visage/visage/sky"
)

func TestSamplingAgreesWithCPU(t *testing.T) {
	gpu := cuda.OpenForTest(t)
	for _, load := range []func(string) (*unet.File, error){diffusion.LoadPrior, diffusion.LoadConditional} {
		prior, err := load(diffusion.BuiltIn)
		if err != nil {
			t.Fatal(err)
		}
		compareSampling(t, gpu, &prior.Model)
	}
}

// compareSampling draws from the same seed on both devices, for generated
// skies of peak 1 seen through a random mask.
func compareSampling(t *testing.T, gpu device.Device, prior *unet.Model) {
	const side, scenes, samples, noise = 96, 4, 2, 0.01
	grid := sky.Grid{Width: side, Height: side}
	for scene := range uint64(scenes) {
		random := rand.New(rand.NewPCG(scene, 7))
		truth, mask, observed := sky.NewImage(grid), sky.NewImage(grid), sky.NewImage(grid)
		skies.New(nil, 1, scene).Draw(truth, random)
		peak := float32(truth.Peak())
		for i := range truth.Pix {
			truth.Pix[i] /= peak
			observed.Pix[i] = truth.Pix[i] + float32(noise*random.NormFloat64())
			if random.Float64() < 4/math.Hypot(float64(i%side-side/2), float64(i/side-side/2)) {
				mask.Pix[i] = 1
			}
		}
		draw := func(d device.Device) (pixels []float32) {
			sampler := diffusion.Sampler{Prior: prior, Device: d, Steps: 20, Schedule: diffusion.Geometric, Seed: scene}
			data := &diffusion.Gridded{Mask: mask, Image: observed, Noise: noise, Peak: 1}
			keep := func(m *sky.Image) { pixels = append(pixels, m.Pix...) }
			var err error
			if prior.Conditional {
				_, err = diffusion.UCoS(sampler).Sample(t.Context(), data, samples, keep)
			} else {
				err = sampler.Sample(t.Context(), data, samples, keep)
			}
			if err != nil {
				t.Fatal(err)
			}
			return pixels
		}
		got, want := draw(gpu), draw(cpu.New())
		quality := psnr(want, truth.Pix)
		change, apart := psnr(got, truth.Pix)-quality, math.Pow(10, (quality-psnr(got, want))/20)
		t.Logf("scene %d: PSNR %.2f dB on the CPU, %+.3f dB on the GPU; they differ by %.2g of the error", scene, quality, change, apart)
		if !(math.Abs(change) <= 0.2 && apart <= 0.2) {
			t.Errorf("scene %d: want within 0.2 dB, and at most 0.2 of the error apart", scene)
		}
	}
}

// psnr compares images with want, which is repeated as often as needed.
func psnr(images, want []float32) float64 {
	var squares float64
	for i, v := range images {
		squares += math.Pow(float64(v-want[i%len(want)]), 2)
	}
	return -10 * math.Log10(squares/float64(len(images)))
}
