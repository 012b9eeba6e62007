// Command paper runs the DDRM paper's test: galaxies scaled to [0, 1], plus
// white noise, seen through a uv mask. It prints the PSNR of single samples,
// clamped to [0, 1], from the mean squared error over all the galaxies.
//
//	go run ./bench/paper -data ../shared/data
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/visage/visage/diffusion"
	"github.com/visage/visage/fits"
	"github.com/visage/visage/sky"
)

var (
	data      = flag.String("data", "../shared/data", "folder with first/ and masks/")
	set       = flag.String("set", "test", "galaxies: test to report, valid to tune")
	every     = flag.Int("every", 1, "take every n-th galaxy")
	masks     = flag.String("masks", "vla", "uv masks, separated by commas")
	noises    = flag.String("noise", "0,0.01,0.05", "deviations of the noise, separated by commas")
	steps     = flag.Int("steps", 50, "noise levels")
	eta       = flag.Float64("eta", 0, "η of the published data step; 0 for the smooth step")
	priorPath = flag.String("prior", diffusion.BuiltIn, "prior")
	hardware  = flag.String("device", "auto", "auto, cpu or cuda")
	libraries = flag.String("cuda-libraries", "", "folder of NVIDIA's libraries")
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	flag.Parse()
	galaxies := must(fits.ReadImage(filepath.Join(*data, "first", *set+".fits.gz"))).Planes
	sampler := diffusion.Sampler{
		Prior:  &must(diffusion.LoadPrior(*priorPath)).Model,
		Device: must(diffusion.OpenDevice(*hardware, *libraries)),
		Steps:  *steps, Schedule: diffusion.Geometric,
	}
	fmt.Printf("Set %s, every %d, %d steps, eta %g, on %s\n\n", *set, *every, *steps, *eta, sampler.Device.Name())
	fmt.Println("| Mask | s | PSNR (dB) |\n|---|---|---|")
	for name := range strings.SplitSeq(*masks, ",") {
		mask := must(fits.ReadImage(filepath.Join(*data, "masks", name+".fits.gz"))).Planes[0]
		for text := range strings.SplitSeq(*noises, ",") {
			noise := must(strconv.ParseFloat(text, 64))
			fmt.Printf("| %s | %g | %.2f |\n", name, noise, psnr(sampler, galaxies, mask, noise))
		}
	}
}

func psnr(sampler diffusion.Sampler, galaxies []*sky.Image, mask *sky.Image, noise float64) float64 {
	var squares, pixels float64
	for i := 0; i < len(galaxies); i += *every {
		truth, noisy := galaxies[i], galaxies[i].Clone()
		random := rand.New(rand.NewPCG(1, uint64(i)))
		for j := range noisy.Pix {
			noisy.Pix[j] += float32(noise * random.NormFloat64())
		}
		sampler.Seed = uint64(i)
		observed := &diffusion.Gridded{Mask: mask, Image: noisy, Noise: noise, Peak: 1, Eta: *eta}
		err := sampler.Sample(context.Background(), observed, 1, func(sample *sky.Image) {
			for j, v := range sample.Pix {
				e := float64(min(1, max(0, v)) - truth.Pix[j])
				squares, pixels = squares+e*e, pixels+1
			}
		})
		if err != nil {
			log.Fatal(err)
		}
	}
	return -10 * math.Log10(squares/pixels)
}
