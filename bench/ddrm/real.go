package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/visage/visage/imaging"
	"github.com/visage/visage/imaging/report"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
	_ "github.com/visage/visage/uvdata/all"
)

func compareOnData(settings imaging.Settings, paths []string) {
	ctx := context.Background()
	fmt.Println("| Data | Size | Flux: CLEAN, DDRM (Jy) | Residual rms, DDRM / CLEAN | Held-out χ², DDRM / CLEAN | Highest unconfirmed peak | Time (s) |")
	fmt.Println("|---|---|---|---|---|---|---|")
	for _, path := range paths {
		started := time.Now()
		data := must(uvdata.Load(ctx, path, uvdata.Selection{}, nil))
		result := must(imaging.Run(ctx, data, settings, nil))
		elapsed := time.Since(started)
		clean, ddrm := both(result)

		var heldOut []string
		for split := range *splits {
			heldOut = append(heldOut, fmt.Sprintf("%.2f", heldOutRatio(data, settings, result.Grid, settings.Seed+uint64(split))))
		}
		fmt.Printf("| %s | %d² | %.4g, %.4g | %.2f | %s | %.1fσ | %.1f |\n", nameOf(path), result.Grid.Width, clean.Flux, ddrm.Flux,
			ddrm.ResidualRMS/clean.ResidualRMS, strings.Join(heldOut, ", "), unconfirmedPeak(clean, ddrm), elapsed.Seconds())

		var rows [][]report.Panel
		for _, r := range []*imaging.Reconstruction{clean, ddrm} {
			rows = append(rows, []report.Panel{
				{Title: r.Method + " model", Image: r.Model, Per: "pixel", Scale: report.Brightness(clean.ResidualRMS/result.Beam.Area(result.Grid.Cell), ddrm.Model)},
				{Title: "image", Image: r.Image, Per: "beam", Scale: report.Brightness(clean.ResidualRMS, clean.Image)},
				{Title: "residual", Image: r.Residual, Per: "beam", Scale: report.Residual(clean.ResidualRMS)},
			})
		}
		draw(nameOf(path), rows...)
	}
}

// heldOutRatio images four fifths of the baselines, and returns DDRM's χ² on
// the rest over CLEAN's.
func heldOutRatio(data *uvdata.Set, settings imaging.Settings, grid sky.Grid, seed uint64) float64 {
	ctx := context.Background()
	kept, heldOut, err := imaging.HoldOut(data, seed)
	check(err)
	settings.Size, settings.Cell = grid.Width, grid.Cell
	result := must(imaging.Run(ctx, kept, settings, nil))
	chiSquared := func(r *imaging.Reconstruction) float64 {
		return must(imaging.ChiSquared(ctx, heldOut, r.Model, result.NoiseScales))
	}
	clean, ddrm := both(result)
	return chiSquared(ddrm) / chiSquared(clean)
}

// unconfirmedPeak is the DDRM image's highest local maximum where the CLEAN image is
// below 3σ, in units of σ, the rms of CLEAN's residual.
func unconfirmedPeak(clean, ddrm *imaging.Reconstruction) (peak float64) {
	for i, v := range ddrm.Image.Pix {
		if float64(clean.Image.Pix[i]) < 3*clean.ResidualRMS && ddrm.Image.IsPeak(i%ddrm.Image.Width, i/ddrm.Image.Width) {
			peak = max(peak, float64(v)/clean.ResidualRMS)
		}
	}
	return peak
}
