package imaging

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/imaging/report"
	"github.com/visage/visage/sky"
)

// methodTitles spells the methods for people.
var methodTitles = map[string]string{"hogbom": "Högbom CLEAN", "multiscale": "Multi-scale CLEAN", "ddrm": "DDRM", "ucos": "UCoS"}

// Title is the method's name as a figure or a table gives it.
func (r *Reconstruction) Title() string { return cmp.Or(methodTitles[r.Method], r.Method) }

// Preview lays out preview.png: a row for each method, whose panels share
// their colour scales with those above and below them.
func (p Products) Preview() report.Figure {
	r, meta := p.Result, p.Data.ImageMeta()
	figure := titledFigure(meta, sky.Frequency(meta.Frequency).String(), "centre "+meta.Centre.String(), "beam "+r.Beam.String())
	dirty, psf := dataPanels(r)
	if r.Final() == nil {
		figure.Rows = [][]report.Panel{{dirty, psf}}
		return figure
	}
	figure.Rows = methodPanels(r)
	if final := r.Final(); final.ImageStd != nil {
		figure.Rows[0] = append(figure.Rows[0], dirty)
		last := &figure.Rows[len(figure.Rows)-1]
		*last = append(*last, report.Panel{
			Title: final.Title() + " 1σ error", Note: peakNote(final.ImageStd), Image: final.ImageStd,
			Scale: report.Uncertainty(final.ImageStd), Per: "beam", Beam: r.Beam,
		})
	} else { // CLEAN's components are no picture
		figure.Rows[0] = []report.Panel{dirty, figure.Rows[0][0], figure.Rows[0][2]}
	}
	figure.Rows = r.Spectra.withIndex(figure.Rows)
	return figure
}

// titledFigure has the field's name, over the telescope's and some facts.
func titledFigure(meta fits.Meta, facts ...string) report.Figure {
	if meta.Telescope != "" {
		facts = append([]string{meta.Telescope}, facts...)
	}
	return report.Figure{Title: cmp.Or(meta.Object, "Unnamed field"), Subtitle: strings.Join(facts, "  ·  ")}
}

func dataPanels(r *Result) (dirty, psf report.Panel) {
	return report.Panel{Title: "Dirty image", Note: peakNote(r.Dirty), Image: r.Dirty, Per: "beam", Beam: r.FittedBeam, Scale: report.Sidelobes(r.Dirty)},
		report.Panel{Title: "Point spread function", Image: r.PSF, Beam: r.FittedBeam, Scale: report.Sidelobes(r.PSF)}
}

// methodPanels returns the image, the model and the residual of each method.
func methodPanels(r *Result) [][]report.Panel {
	var images, models []*sky.Image
	for _, m := range r.Reconstructions {
		images, models = append(images, m.Image), append(models, m.Model)
	}
	noise := r.Reconstructions[0].ResidualRMS
	faint := noise
	if r.Confined { // a sparse array's residual is far lower than what its image can be trusted to
		faint = max(noise, r.Final().Image.Peak()/10)
	}
	imageScale := report.Brightness(faint, images...)
	// A point's whole flux is in one pixel of a model, and would leave few colours for the rest.
	area := r.FittedBeam.Area(r.Grid.Cell)
	modelScale := report.Brightness(faint/area, models...).UpTo(2 * r.Final().Image.Peak() / area)
	var rows [][]report.Panel
	for _, m := range r.Reconstructions {
		fit := fmt.Sprintf("rms %s, χ² %.2f", sky.Flux(m.ResidualRMS), m.ChiSquared)
		rows = append(rows, []report.Panel{
			{Title: m.Title() + " image", Note: peakNote(m.Image), Image: m.Image, Scale: imageScale, Per: "beam", Beam: r.Beam},
			{Title: m.Title() + " model", Note: m.Flux.String() + " in all", Image: m.Model, Scale: modelScale, Per: "pixel"},
			{Title: m.Title() + " residual", Note: fit, Image: m.Residual, Scale: report.Residual(noise), Per: "beam"},
		})
	}
	return rows
}

func peakNote(image *sky.Image) string { return "peak " + sky.Flux(image.Peak()).String() + "/beam" }

// withIndex adds the spectral index, if there is one, to the first row of a preview.
func (s *Spectra) withIndex(rows [][]report.Panel) [][]report.Panel {
	if s != nil && s.Index != nil {
		const reach = 2
		panel := report.Panel{Title: "Spectral index", Note: "as the dishes see it", Image: s.Index, Scale: report.Residual(reach / 5.0), Beam: s.commonBeam()}
		if s.CorrectedIndex != nil {
			panel.Image, panel.Note = s.CorrectedIndex, "corrected for the primary beam"
		}
		rows[0] = append(rows[0], panel)
	}
	return rows
}
