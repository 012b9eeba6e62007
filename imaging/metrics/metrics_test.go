package metrics_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/visage/visage/imaging/metrics"
	"github.com/visage/visage/sky"
)

func painted(width, height int, value func(x, y float64) float64) *sky.Image {
	image := sky.NewImage(sky.Grid{Width: width, Height: height})
	for i := range image.Pix {
		image.Pix[i] = float32(value(float64(i%width), float64(i/width)))
	}
	return image
}

func Example() {
	truth := painted(16, 16, func(_, _ float64) float64 { return 0.5 })
	image := painted(16, 16, func(_, _ float64) float64 { return 0.55 })
	fmt.Printf("MSE %.4f, PSNR %.2f dB, SNR %.2f dB, flux %+.0f%%\n",
		metrics.MSE(image, truth), metrics.PSNR(image, truth, 1), metrics.SNR(image, truth), 100*metrics.FluxError(image, truth))
	// Output: MSE 0.0025, PSNR 26.02 dB, SNR 20.00 dB, flux +10%
}

func TestSSIMOfRamps(t *testing.T) {
	// In the one window, x has a mean of 3 and a sample variance of 4·49/48.
	truth, image := painted(7, 7, func(x, _ float64) float64 { return x }), painted(7, 7, func(x, _ float64) float64 { return 2*x + 1 })
	const variance, c1, c2 = 4 * 49.0 / 48, 0.1 * 0.1, 0.3 * 0.3
	want := (2*3*7 + c1) / (3*3 + 7*7 + c1) * (4*variance + c2) / (5*variance + c2)
	if got := metrics.SSIM(image, truth, 10); math.Abs(got-want) > 1e-12 {
		t.Errorf("SSIM is %v, want %v", got, want)
	}
}

func TestWhiteness(t *testing.T) {
	const width, height = 120, 90
	random := rand.New(rand.NewPCG(1, 2))
	white := painted(width+1, height+1, func(_, _ float64) float64 { return random.NormFloat64() })
	// Sums of 2 × 2 pixels have a triangle for their autocorrelation.
	smooth := func(x, y float64) float64 {
		i, j := int(x), int(y)
		return float64(white.At(i, j) + white.At(i+1, j) + white.At(i, j+1) + white.At(i+1, j+1))
	}
	psf := painted(3, 3, func(x, y float64) float64 { return (2 - math.Abs(x-1)) * (2 - math.Abs(y-1)) })
	withBlob := painted(width, height, func(x, y float64) float64 {
		return smooth(x, y) + 30*math.Exp(-((x-60)*(x-60)+(y-45)*(y-45))/200)
	})
	whiteness := func(residual, psf *sky.Image) float64 {
		return metrics.NewNoise(residual.Grid, psf).Whiteness(residual)
	}
	for name, c := range map[string]struct{ got, low, high float64 }{
		"white noise":              {whiteness(white, nil), 0.98, 1},
		"smooth noise and its PSF": {whiteness(painted(width, height, smooth), psf), 0.98, 1},
		"smooth noise alone":       {whiteness(painted(width, height, smooth), nil), 0, 0.6},
		"a source left in":         {whiteness(withBlob, psf), 0, 0.5},
	} {
		if !(c.got >= c.low && c.got <= c.high) {
			t.Errorf("%s: whiteness is %v, want %v to %v", name, c.got, c.low, c.high)
		}
	}
}

// The figures are scikit-image 0.19.3's, with data_range 1.5. SNR is from its normalized_root_mse.
func TestAgreesWithScikitImage(t *testing.T) {
	blob := func(x, y float64) float64 { return math.Exp(-(x*x + y*y) / 40) }
	truth := painted(31, 23, func(x, y float64) float64 { return blob(x-12, y-9) })
	image := painted(31, 23, func(x, y float64) float64 { return 0.9*blob(x-13, y-9) + 0.03*math.Sin(x*y) })
	for name, c := range map[string]struct{ got, want float64 }{
		"MSE":  {metrics.MSE(image, truth), 0.0033334943544642546},
		"PSNR": {metrics.PSNR(image, truth, 1.5), 28.292827941611336},
		"SNR":  {metrics.SNR(image, truth), 14.216157518052272},
		"SSIM": {metrics.SSIM(image, truth, 1.5), 0.9065551723142502},
	} {
		if !(math.Abs(c.got/c.want-1) < 1e-7) {
			t.Errorf("%s is %v, want %v", name, c.got, c.want)
		}
	}
}
