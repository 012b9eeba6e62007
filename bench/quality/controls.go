package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/imaging"
	"github.com/visage/visage/imaging/report"
	"github.com/visage/visage/sky"
)

const (
	// falseSource is the height, in σ, that nothing in pure noise may reach.
	falseSource = 5
	// A disc has become a ring if its centre has less than this share of its brightest annulus.
	ringCentre = 0.75
	// annuli of equal width divide a disc.
	annuli = 4
)

// noisePeaks are the highest values in an observation of nothing. The first
// three are over the dirty image's rms.
type noisePeaks struct{ dirty, image, model, significance float64 }

func peaksInNoise(array imaging.Simulation, side int, seed uint64, s imaging.Settings) noisePeaks {
	array.Seed, s.Seed = seed, seed
	result := image(observe(array, sky.NewImage(sky.Grid{Width: side, Height: side}), 0), s)
	_, sampled := both(result)
	rms, _ := clean.Measure(result.Dirty)
	model := clean.NewRestorer(result.Grid, result.Beam).Convolve(sampled.Model)
	return noisePeaks{result.Dirty.Peak() / rms, sampled.Image.Peak() / rms, model.Peak() / rms, sampled.Significance().Peak()}
}

func (p noisePeaks) invents() bool { return !(max(p.image, p.model, p.significance) < falseSource) }

func printNoiseControls(s imaging.Settings) {
	printHead("Array", "Observations of noise", "Highest peak: dirty image", "Image", "Model at the beam", "Significance", fmt.Sprintf("With a source above %dσ", falseSource))
	for _, preset := range chosenPresets("vla-b,alma-c5,eht") {
		array, top, failed := arrayOf(preset), noisePeaks{}, 0
		for seed := range *seeds {
			p := peaksInNoise(array, cmp.Or(*side, 128), s.Seed+uint64(seed), s)
			top = noisePeaks{max(top.dirty, p.dirty), max(top.image, p.image), max(top.model, p.model), max(top.significance, p.significance)}
			if p.invents() {
				failed++
			}
		}
		fmt.Printf("| %s | %d | %.1fσ | %.1fσ | %.1fσ | %.1fσ | %d |\n", preset, *seeds, top.dirty, top.image, top.model, top.significance, failed)
	}
	fmt.Println()
}

// disc is uniform, with a radius in pixels, about the phase centre.
func disc(side int, radius float64) *sky.Image {
	truth := sky.NewImage(sky.Grid{Width: side, Height: side})
	for i := range truth.Pix {
		truth.Pix[i] = float32(min(1, max(0, radius+0.5-distance(truth, i))))
	}
	return truth
}

func distance(m *sky.Image, i int) float64 {
	return math.Hypot(float64(i%m.Width-m.Width/2), float64(i/m.Width-m.Height/2))
}

// profile is an image's mean in the annuli of a disc, from its centre out.
type profile [annuli]float64

func profileOf(m *sky.Image, radius float64) (p profile) {
	var pixels profile
	for i, v := range m.Pix {
		if n := int(annuli * distance(m, i) / radius); n < annuli {
			pixels[n]++
			p[n] += (float64(v) - p[n]) / pixels[n]
		}
	}
	return p
}

// centre is the innermost annulus over the brightest.
func (p profile) centre() float64 { return p[0] / slices.Max(p[:]) }

func (p profile) isRing() bool { return !(p.centre() >= ringCentre) }

// imageDisc returns the profiles of CLEAN's model and the diffusion method's, at their own resolution.
func imageDisc(name string, array imaging.Simulation, side int, beams, peakOverNoise float64, s imaging.Settings) (cleaned, sampled profile) {
	radius := beams * cellsPerBeam / 2
	observed := observe(array, disc(side, radius), peakOverNoise)
	c, d := both(image(observed, s))
	scale := report.Brightness(1, observed.Truth, d.Model)
	draw(name, []report.Panel{
		{Title: "Truth", Image: observed.Truth, Scale: scale, Per: "pixel"},
		{Title: d.Title(), Image: d.Model, Scale: scale, Per: "pixel"},
		{Title: c.Title(), Image: c.Model, Scale: scale, Per: "pixel"},
	})
	return profileOf(c.Model, radius), profileOf(d.Model, radius)
}

func printDiscControls(s imaging.Settings) {
	title := titleOf(s)
	printHead("Array", "Disc (beams across)", "Peak / noise", title+" / true, from the centre out", "Centre / brightest annulus: CLEAN, "+title, "A ring")
	for _, preset := range chosenPresets("vla-b,eht") {
		array := arrayOf(preset)
		for _, beams := range []float64{2, 3, 5, 8} {
			for _, ratio := range chosenRatios("30,300") {
				cleaned, sampled := imageDisc(fmt.Sprintf("disc-%s-%g-%g", preset, beams, ratio), array, cmp.Or(*side, 96), beams, ratio, s)
				verdict := "no"
				if sampled.isRing() {
					verdict = "yes"
				}
				fmt.Printf("| %s | %g | %g | %s | %.2f, %.2f | %s |\n", preset, beams, ratio,
					strings.Trim(fmt.Sprintf("%.2f", sampled), "[]"), cleaned.centre(), sampled.centre(), verdict)
			}
		}
	}
}
