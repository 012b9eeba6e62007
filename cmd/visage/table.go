package main

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/visage/visage/imaging"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// table aligns rows of cells in columns. Flush it when done.
type table struct{ *tabwriter.Writer }

func newTable(out io.Writer) table { return table{tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)} }

// row writes cells as text: control characters from a file's header do not reach the terminal.
func (t table) row(cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = strings.Map(func(r rune) rune {
			if strconv.IsPrint(r) {
				return r
			}
			return '?'
		}, fmt.Sprint(cell))
	}
	fmt.Fprintln(t, strings.Join(texts, "\t"))
}

// data says what was read.
func (t table) data(data *uvdata.Set) {
	frequency, _ := data.Spectrum()
	t.row("Field", strings.TrimSpace(data.Field.Name+" at "+data.Field.Centre.String()))
	t.row("Data", fmt.Sprintf("%s, at %s", describeCounts(data.Counts), sky.Frequency(frequency)))
	t.notes(data.Notes)
}

func (t table) notes(notes []string) {
	for _, note := range notes {
		t.row("Note", note)
	}
}

func (t table) choice(c imaging.Choice) {
	because := func(reason string) string {
		if reason == "" {
			return ""
		}
		return " (" + reason + ")"
	}
	t.row("Cell", c.Grid.Cell.String()+because(c.CellReason))
	t.row("Size", fmt.Sprintf("%d × %d, %s across%s", c.Grid.Width, c.Grid.Height, c.Grid.Cell*sky.Angle(c.Grid.Width), because(c.SizeReason)))
}

// methods writes a column for each reconstruction.
func (t table) methods(reconstructions []*imaging.Reconstruction) {
	perBeam := func(value float64) string { return sky.Flux(value).String() + "/beam" }
	line := func(label string, cell func(m *imaging.Reconstruction) any) {
		cells := []any{label}
		for _, m := range reconstructions {
			cells = append(cells, cell(m))
		}
		t.row(cells...)
	}
	line("", func(m *imaging.Reconstruction) any { return m.Title() })
	line("Flux", func(m *imaging.Reconstruction) any { return withStd(m.Flux, new(m.FluxStd())) })
	line("Peak", func(m *imaging.Reconstruction) any { return perBeam(m.Image.Peak()) })
	line("Residual rms", func(m *imaging.Reconstruction) any { return perBeam(m.ResidualRMS) })
	line("Residual peak", func(m *imaging.Reconstruction) any { return perBeam(m.ResidualPeak) })
	line("χ²", func(m *imaging.Reconstruction) any { return fmt.Sprintf("%.3f", m.ChiSquared) })
	t.closures(reconstructions)
	line("Iterations", func(m *imaging.Reconstruction) any { return m.Iterations })
	line("Ended", func(m *imaging.Reconstruction) any { return m.Stop })
	line("Time", func(m *imaging.Reconstruction) any { return fmt.Sprintf("%.2f s", m.Elapsed.Seconds()) })
}

func describeWeights(s imaging.Settings) string {
	text := s.Weight
	if s.Weight == "briggs" {
		text = fmt.Sprintf("Briggs, robust %g", s.Robust)
	}
	if s.Taper.Major > 0 {
		text += ", tapered to " + s.Taper.String()
	}
	return text
}

func describeCounts(c uvdata.Counts) string {
	var dropped []string
	note := func(count int, what string) {
		if count > 0 {
			dropped = append(dropped, fmt.Sprint(count, " ", what))
		}
	}
	note(c.Flagged, "flagged")
	note(c.NotFinite, "not finite")
	note(c.Autocorrelations, "autocorrelations")
	if len(dropped) == 0 {
		return fmt.Sprint(c.Usable, " visibilities")
	}
	return fmt.Sprintf("%d visibilities (dropped: %s)", c.Usable, strings.Join(dropped, ", "))
}

func printWarnings(cmd *cobra.Command, warnings []string) {
	for _, warning := range warnings {
		fmt.Fprintln(cmd.ErrOrStderr(), "warning:", warning)
	}
}

// wrote names the products to look at first.
func (t table) wrote(prefix string, written []string) {
	image := prefix + "-image.fits"
	if !slices.Contains(written, image) {
		image = prefix + "-dirty.fits"
	}
	t.row(fmt.Sprintf("Wrote %s-preview.png, %s and %d more files.", prefix, image, len(written)-2))
}
