package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/visage/visage/imaging"
	"github.com/visage/visage/sky"
)

func (t table) cube(cube *imaging.Cube, summary *imaging.CubeSummary) {
	last := cube.Axis.Planes - 1
	t.row("Field", strings.TrimSpace(cube.Meta.Object+" at "+cube.Meta.Centre.String()))
	t.row("Data", fmt.Sprintf("%d visibilities, at %s", summary.Data.Counts.Usable, sky.Frequency(summary.Data.Frequency)))
	t.notes(cube.Notes)
	t.choice(cube.Choice)
	t.row("Weights", describeWeights(cube.Settings))
	if last > 0 {
		t.row("Channels", fmt.Sprintf("%d of %s, from %s to %s (%s)", last+1, sky.Frequency(cube.Axis.Step),
			cube.ChannelLabel(0), cube.ChannelLabel(last), cmp.Or(cube.Meta.SpectralFrame, "TOPOCENT")))
	}
	t.row("Beam", describeBeams(summary.Planes))
	t.row()
	if cube.Settings.Method != "dirty" {
		t.stokes(cube, summary.Planes)
		t.row()
	}
}

func describeBeams(planes []imaging.PlaneSummary) string {
	beam := func(p imaging.PlaneSummary) sky.Beam {
		return sky.Beam{Major: sky.Angle(p.Beam.Major) * sky.Arcsec, Minor: sky.Angle(p.Beam.Minor) * sky.Arcsec, PA: sky.Angle(p.Beam.PA) * sky.Degree}
	}
	byArea := func(a, b imaging.PlaneSummary) int { return cmp.Compare(beam(a).Area(1), beam(b).Area(1)) }
	least, most := beam(slices.MinFunc(planes, byArea)), beam(slices.MaxFunc(planes, byArea))
	if least == most {
		return most.String()
	}
	return fmt.Sprintf("one for each channel, from %v to %v", least, most)
}

// stokes writes a row for each Stokes parameter, about its channel with the most flux.
func (t table) stokes(cube *imaging.Cube, planes []imaging.PlaneSummary) {
	t.row("Stokes", "Flux", "At", "Residual rms", "χ²")
	for channels := range slices.Chunk(planes, cube.Axis.Planes) {
		best := slices.MaxFunc(channels, func(a, b imaging.PlaneSummary) int {
			return cmp.Or(cmp.Compare(a.Final().Flux*a.Final().Flux, b.Final().Flux*b.Final().Flux), a.Visibilities-b.Visibilities)
		})
		final := best.Final()
		t.row(best.Stokes, sky.Flux(final.Flux), cube.ChannelLabel(best.Channel), sky.Flux(final.ResidualRMS).String()+"/beam", fmt.Sprintf("%.3f", final.ChiSquared))
	}
}
