package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/imaging"
	"github.com/visage/visage/imaging/report"
	"github.com/visage/visage/uvdata"
	_ "github.com/visage/visage/uvdata/all"
)

// compareOnData sets a diffusion method beside whichever CLEAN has the lower
// χ² on held-out baselines, averaged over the splits.
func compareOnData(s imaging.Settings, paths []string) {
	title := titleOf(s)
	contest := imaging.Contest{Methods: []string{"hogbom", "multiscale", s.Method}, Splits: max(1, *splits)}
	printHead("Data", "Size", "Held-out χ²: Högbom, multi-scale, "+title, title+" / best CLEAN (each split)",
		"Flux: best CLEAN, "+title+" (Jy)", "Deepest negative: best CLEAN, "+title, "Highest unconfirmed peak")
	for _, path := range paths {
		c := must(imaging.Compare(context.Background(), load(path), s, contest, nil))
		hogbom, multiscale, sampled := c.Entries[0], c.Entries[1], c.Entries[2]
		if sampled.HeldOut == nil {
			log.Fatal(path, ": ", c.Warnings)
		}
		best := multiscale
		if meanHeldOut(hogbom) < meanHeldOut(multiscale) {
			best = hogbom
		}
		var bySplit []string
		rejected := sampled.Rejected
		for i, split := range sampled.HeldOut {
			bySplit, rejected = append(bySplit, fmt.Sprintf("%.2f", split.ChiSquared/best.HeldOut[i].ChiSquared)), rejected || split.Rejected
		}
		if rejected {
			log.Print("one of the next diffusion images was rejected, and is scored all the same")
		}
		noise, restorer := multiscale.ResidualRMS, clean.NewRestorer(c.Grid, c.Beam)
		deepest := func(e *imaging.Entry) float64 {
			return min(0, float64(slices.Min(restorer.Convolve(e.Model).Pix))) / noise
		}
		fmt.Printf("| %s | %d² | %.3f, %.3f, %.3f | %.3f (%s) | %.4g, %.4g | %.1fσ, %.1fσ | %.1fσ |\n", nameOf(path), c.Grid.Width,
			meanHeldOut(hogbom), meanHeldOut(multiscale), meanHeldOut(sampled), meanHeldOut(sampled)/meanHeldOut(best), strings.Join(bySplit, ", "),
			best.Flux, sampled.Flux, deepest(best), deepest(sampled), unconfirmedPeak(multiscale, sampled))

		var rows [][]report.Panel
		for _, r := range []*imaging.Entry{best, sampled} {
			rows = append(rows, []report.Panel{
				{Title: r.Title() + " model", Image: r.Model, Per: "pixel", Scale: report.Brightness(noise/c.Beam.Area(c.Grid.Cell), sampled.Model)},
				{Title: "image", Image: r.Image, Per: "beam", Scale: report.Brightness(noise, best.Image)},
				{Title: "residual", Image: r.Residual, Per: "beam", Scale: report.Residual(noise)},
			})
		}
		draw(nameOf(path), rows...)
	}
}

// load reads any format, or a tar archive of one Measurement Set.
func load(path string) *uvdata.Set {
	if strings.Contains(filepath.Base(path), ".tar") {
		folder := must(os.MkdirTemp("", "quality"))
		defer func() { check(os.RemoveAll(folder)) }()
		run("tar", "-xf", path, "-C", folder, "--strip-components=1")
		path = folder
	}
	return must(uvdata.Load(context.Background(), path, uvdata.Selection{}, nil))
}

func meanHeldOut(e *imaging.Entry) (mean float64) {
	for _, split := range e.HeldOut {
		mean += split.ChiSquared / float64(len(e.HeldOut))
	}
	return mean
}

// unconfirmedPeak is the diffusion image's highest local maximum where the CLEAN
// image is below 3σ, in units of σ, the rms of CLEAN's residual.
func unconfirmedPeak(cleaned, sampled *imaging.Entry) (peak float64) {
	for i, v := range sampled.Image.Pix {
		if float64(cleaned.Image.Pix[i]) < 3*cleaned.ResidualRMS && sampled.Image.IsPeak(i%sampled.Image.Width, i/sampled.Image.Width) {
			peak = max(peak, float64(v)/cleaned.ResidualRMS)
		}
	}
	return peak
}
