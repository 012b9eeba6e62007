// Package metrics scores an image against the truth, and a residual against
// noise. The image and the truth must be of one size and have no blank pixels.
package metrics

import (
	"fmt"
	"math"

	"github.com/visage/visage/sky"
)

// MSE is the mean over all pixels of the squared error.
func MSE(image, truth *sky.Image) float64 {
	mustMatch(image, truth)
	var sum float64
	for i, want := range truth.Pix {
		miss := float64(image.Pix[i]) - float64(want)
		sum += miss * miss
	}
	return sum / float64(len(truth.Pix))
}

// PSNR is 10·log₁₀(peak²/MSE), in dB. It is +Inf for a perfect image.
func PSNR(image, truth *sky.Image, peak float64) float64 {
	return 10 * math.Log10(peak*peak/MSE(image, truth))
}

// SNR is 20·log₁₀ of the truth's norm over the error's, in dB.
func SNR(image, truth *sky.Image) float64 {
	var power float64
	for _, v := range truth.Pix {
		power += float64(v) * float64(v)
	}
	return PSNR(image, truth, math.Sqrt(power/float64(len(truth.Pix))))
}

// FluxError is the error of the image's sum as a share of the truth's: 0.05
// for 5% too much, −0.05 for 5% too little.
func FluxError(image, truth *sky.Image) float64 {
	mustMatch(image, truth)
	var got, want float64
	for i, v := range truth.Pix {
		got, want = got+float64(image.Pix[i]), want+float64(v)
	}
	return (got - want) / want
}

func mustMatch(image, truth *sky.Image) {
	if image.Width != truth.Width || image.Height != truth.Height {
		panic(fmt.Sprintf("metrics: an image of %d × %d is compared with one of %d × %d", image.Width, image.Height, truth.Width, truth.Height))
	}
}
