package main

import (
	"context"
	"fmt"
	"log"
	"strconv"

	"github.com/visage/visage/imaging"
	"github.com/visage/visage/imaging/simulate"
	"github.com/visage/visage/sky"
)

// cellsPerBeam span the minor axis of the natural beam.
const cellsPerBeam = 4

// arrayOf returns a preset's simulation, with the cell that gives cellsPerBeam.
func arrayOf(preset string) imaging.Simulation {
	array := must(imaging.DefaultConfig().Simulation(preset))
	array.CellsPerBeam = 2 * cellsPerBeam
	blank := observe(array, sky.NewImage(sky.Grid{Width: 128, Height: 128}), 0)
	s := imaging.DefaultSettings()
	s.Method, s.Weight = "dirty", "natural"
	minor := image(blank, s).FittedBeam.Minor
	// Rounded, so that a change in the fit's last digits leaves the data as they are.
	arcsec := must(strconv.ParseFloat(fmt.Sprintf("%.3g", minor.In(sky.Arcsec)/cellsPerBeam), 64))
	array.CellsPerBeam, array.Cell = 0, sky.Angle(arcsec)*sky.Arcsec
	return array
}

// observe gives the array's thermal noise if peakOverNoise is zero.
func observe(array imaging.Simulation, truth *sky.Image, peakOverNoise float64) *simulate.Observation {
	array.PeakOverNoise = peakOverNoise
	return must(array.Observe(context.Background(), simulate.Sky{Image: truth}))
}

// image runs on the truth's grid.
func image(observed *simulate.Observation, s imaging.Settings) *imaging.Result {
	s.Size, s.Cell = observed.Truth.Width, observed.Truth.Cell
	return must(imaging.Run(context.Background(), observed.Data, s, nil))
}

// both returns CLEAN's image and the diffusion method's, even if that was rejected.
func both(result *imaging.Result) (cleaned, sampled *imaging.Reconstruction) {
	if result.Rejected != nil {
		log.Print("the next diffusion image was rejected, and is scored all the same")
		return result.Final(), result.Rejected
	}
	if len(result.Reconstructions) < 2 {
		log.Fatal("the diffusion method did not run: ", result.Warnings)
	}
	return result.Reconstructions[0], result.Final()
}

type namedSky struct {
	name  string
	image *sky.Image
}

// readSkies fits the planes of FITS files into squares.
func readSkies(paths []string, side int) (skies []namedSky) {
	for _, path := range paths {
		planes := must(imaging.ReadSkies(path))
		for i := 0; i < len(planes); i += max(1, *every) {
			name := nameOf(path)
			if len(planes) > 1 {
				name += fmt.Sprint("-", i)
			}
			if planes[i].Peak() > 0 {
				skies = append(skies, namedSky{name, imaging.FitInto(planes[i], side)})
			}
		}
	}
	return skies
}
