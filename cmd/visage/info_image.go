package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/fits"
	"github.com/visage/visage/imaging"
	"github.com/visage/visage/sky"
)

// imageInfo is all that info prints of an image. Its statistics are of the
// first plane of Stokes I, in the image's unit. What is unknown is null.
type imageInfo struct {
	Version    int                       `json:"version"`
	File       string                    `json:"file"`
	Format     string                    `json:"format"`
	Object     string                    `json:"object"`
	Telescope  string                    `json:"telescope"`
	Width      int                       `json:"width"`
	Height     int                       `json:"height"`
	Planes     int                       `json:"planes"`
	Cell       float64                   `json:"cell_arcsec"`
	Projection string                    `json:"projection"`
	Centre     *imaging.DirectionSummary `json:"centre"`
	Frequency  float64                   `json:"frequency_hz"`
	Unit       string                    `json:"unit"`
	Beam       *imaging.BeamSummary      `json:"beam"`
	Blank      int                       `json:"blank_pixels"`
	Minimum    float64                   `json:"minimum"`
	Peak       float64                   `json:"peak"`
	PeakAt     *imaging.DirectionSummary `json:"peak_at"`
	RMS        float64                   `json:"rms"`
	FluxJy     *float64                  `json:"flux_jy"`

	cube           *fits.Cube
	plane          *sky.Image // with zero for blank pixels
	centre, peakAt string
	noFlux         error
}

func describeImage(path string, cube *fits.Cube) *imageInfo {
	plane := slices.Concat(cube.StokesI(), cube.Planes)[0]
	info := &imageInfo{
		Version: infoVersion, File: path, Format: "FITS image", Object: cube.Object, Telescope: cube.Telescope,
		Width: plane.Width, Height: plane.Height, Planes: len(cube.Planes), Cell: plane.Cell.In(sky.Arcsec),
		Projection: cube.Projection(), Frequency: cube.Frequency, Unit: cube.Unit, cube: cube, plane: fits.Scaled(plane, 1),
	}
	if cube.Beam.Major > 0 {
		info.Beam = new(imaging.SummariseBeam(cube.Beam))
	}
	locate := func(x, y int) (*imaging.DirectionSummary, string) {
		if direction, ok := cube.Locate(float64(x), float64(y)); ok {
			return new(imaging.SummariseDirection(direction)), direction.String()
		}
		return nil, "no known position"
	}
	info.Centre, info.centre = locate(plane.Width/2, plane.Height/2)
	finite := slices.DeleteFunc(slices.Clone(plane.Pix), func(v float32) bool { return v*0 != 0 })
	if info.Blank = plane.Len() - len(finite); len(finite) > 0 {
		info.Minimum, info.Peak = float64(slices.Min(finite)), float64(slices.Max(finite))
		peak := slices.Index(plane.Pix, float32(info.Peak))
		info.PeakAt, info.peakAt = locate(peak%plane.Width, peak/plane.Width)
		for _, value := range finite {
			info.RMS += float64(value) * float64(value)
		}
		info.RMS = math.Sqrt(info.RMS / float64(len(finite)))
	}
	factor, _, err := cube.FluxPerPixel()
	if info.noFlux = err; err == nil {
		info.FluxJy = new(factor * float64(clean.Flux(info.plane)))
	}
	return info
}

func runImageInfo(cmd *cobra.Command, info *imageInfo) error {
	if cmd.Flags().Changed("plot") {
		return fmt.Errorf("%s is an image, and --plot draws visibilities; leave it out", info.File)
	}
	if asJSON, _ := cmd.Flags().GetBool("json"); asJSON {
		return printJSON(cmd, info)
	}
	t, cube := newTable(cmd.OutOrStdout()), info.cube
	value := func(v float64) string { return strings.TrimSpace(fmt.Sprintf("%.5g %s", v, info.Unit)) }
	t.row("File", fmt.Sprintf("%s (%s)", info.File, info.Format))
	t.row("Object", cmp.Or(info.Object, "not stated"))
	t.row("Telescope", cmp.Or(info.Telescope, "not stated"))
	t.row("Size", fmt.Sprintf("%d × %d × %d", info.Width, info.Height, info.Planes))
	if info.Cell > 0 {
		t.row("Cell", info.plane.Cell)
	}
	if err := cube.CheckPlaced(); err != nil {
		t.row("No position", err)
	} else {
		t.row("Centre", fmt.Sprintf("%s, projected as %s", info.centre, info.Projection))
	}
	if info.Frequency > 1 {
		t.row("Frequency", sky.Frequency(info.Frequency))
	}
	if info.Beam != nil {
		t.row("Beam", cube.Beam)
	}
	t.row()
	if info.Planes > 1 {
		t.row("First plane")
	}
	if info.peakAt != "" {
		t.row("Peak", value(info.Peak)+" at "+info.peakAt)
		t.row("Minimum", value(info.Minimum))
		t.row("RMS", value(info.RMS))
	}
	if info.Blank > 0 {
		t.row("Blank", fmt.Sprint(info.Blank, " pixels"))
	}
	if info.noFlux != nil {
		t.row("No flux", info.noFlux)
	} else {
		t.row("Flux", sky.Flux(*info.FluxJy))
	}
	return t.Flush()
}
