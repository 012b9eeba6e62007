package imaging

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/visage/visage"
	"github.com/visage/visage/clean"
	"github.com/visage/visage/imaging/report"
)

// Page lays out compare.html: the table, and then a row of panels for each
// method, which share their colour scales with those above and below them.
func (r ComparisonReport) Page() report.Page {
	c, yardstick := r.Comparison, r.Comparison.Final()
	preview := r.products(yardstick).Preview()
	page := report.Page{
		Title: preview.Title, Subtitle: preview.Subtitle, Table: c.Table(), Warnings: c.Warnings, Notes: c.notes(),
		Footer: fmt.Sprintf("%s, on %d × %d cells of %s with %s weights. Made by visage %s.",
			strings.Join(r.Inputs, ", "), c.Grid.Width, c.Grid.Height, c.Grid.Cell, r.Settings.Weight, visage.Version()),
	}
	rows := methodPanels(r.products(yardstick).Result)[1:] // the yardstick sets the scales
	for i, e := range c.Entries {
		section := report.Section{Title: e.Title(), Panels: rows[i]}
		if e.Rejected {
			section.Alert = "This image fits the data too poorly to be trusted, and visage image would not write it."
		}
		for k, panel := range section.Panels {
			section.Panels[k].Title = strings.Replace(panel.Title, e.Reconstruction.Title(), e.Title(), 1)
		}
		if c.Truth != nil {
			miss := e.Image.Plus(-1, c.RestoredTruth)
			section.Panels = append(section.Panels, report.Panel{
				Title: e.Title() + " image − truth", Image: miss, Per: "beam", Scale: report.Residual(c.leastImageError()),
			})
		}
		page.Sections = append(page.Sections, section)
	}
	dirty, psf := dataPanels(&c.Result)
	data := report.Section{Title: "Data", Panels: []report.Panel{dirty, psf}}
	if c.Truth != nil {
		image, model := rows[0][0], rows[0][1]
		image.Title, image.Note, image.Image = "Truth with the beam", peakNote(c.RestoredTruth), c.RestoredTruth
		model.Title, model.Note, model.Image = "Truth", clean.Flux(c.Truth).String()+" in all", c.Truth
		data.Title, data.Panels = "Truth and data", slices.Insert(data.Panels, 0, image, model)
	}
	page.Sections = append(page.Sections, data)
	return page
}

func (c *Comparison) leastImageError() float64 {
	least := math.Inf(1)
	for _, e := range c.Entries {
		least = min(least, e.ImageErrors.MSE)
	}
	return math.Sqrt(least)
}

// notes say how to read the table.
func (c *Comparison) notes() []string {
	notes := []string{
		"Whiteness is near 1 if the residual looks like noise, and falls as structure is left in it or fitted out of it.",
		fmt.Sprintf("Every χ² is on one scale, which puts that of %s near 1. A lower χ² or residual may only mean that more noise was fitted.", c.Final().Title()),
	}
	if len(c.Entries[0].HeldOut) > 0 {
		notes = append(notes, "Held-out χ² is on a fifth of the baselines, left out of a second fit. Fitting noise does not help there: lower is better.")
	}
	if c.Truth != nil {
		notes = append(notes, "Models are scored against the truth pixel by pixel, which CLEAN's points do not aim at. Images are scored against the truth convolved with the beam.")
	}
	return notes
}
