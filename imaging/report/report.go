// Package report draws figures and web pages: line plots, and images as labelled
// panels with axes, colour bars and beams, east to the left and north up.
package report

import (
	"errors"
	"image"
	"image/png"
	"io"

	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/sky"
)

// Figure is a table of panels under a title.
type Figure struct {
	Title, Subtitle string
	Rows            [][]Panel
}

// Panel is one image with its labels.
type Panel struct {
	Title string
	Note  string // set to the right of the title
	Image *sky.Image
	Scale Scale
	Per   string   // "beam" or "pixel" for an image in jansky; empty for a pure number
	Beam  sky.Beam // drawn in a corner unless zero
}

func (p Panel) check() error {
	if p.Image == nil || p.Image.Len() == 0 || p.Image.Cell <= 0 {
		return errors.New("report: a panel has no image")
	}
	return nil
}

// The layout, in pixels of the figure.
const (
	side         = 480 // of a panel's image
	marginLeft   = 78
	marginRight  = 104 // holds the colour bar
	marginTop    = 36
	marginBottom = 62
	panelWidth   = marginLeft + side + marginRight
	panelHeight  = marginTop + side + marginBottom
	headerHeight = 84
	pageMargin   = 10
)

var quickPNG = &png.Encoder{CompressionLevel: png.BestSpeed}

// WritePNG draws the figure. It uses one palette, which makes the file small
// and quick to compress.
func (f Figure) WritePNG(w io.Writer) error {
	type placed struct {
		Panel
		corner image.Point
	}
	var panels []placed
	columns := 0
	for r, row := range f.Rows {
		columns = max(columns, len(row))
		for c, panel := range row {
			if err := panel.check(); err != nil {
				return err
			}
			panels = append(panels, placed{panel, image.Pt(pageMargin+c*panelWidth, headerHeight+r*panelHeight)})
		}
	}
	page, fonts, err := newPage(f.Title, f.Subtitle, columns, len(f.Rows))
	if err != nil {
		return err
	}
	parallel.For(len(panels), func(_, i int) {
		corner := panels[i].corner
		bounds := image.Rectangle{corner, corner.Add(image.Pt(panelWidth, panelHeight))}
		panels[i].draw(newCanvas(page, bounds, fonts), corner.Add(image.Pt(marginLeft, marginTop)))
	})
	return quickPNG.Encode(w, page)
}

// newPage returns a white page under a title, with room for a table of panels.
func newPage(title, subtitle string, columns, rows int) (*image.Paletted, fonts, error) {
	page := image.NewPaletted(image.Rect(0, 0, 2*pageMargin+columns*panelWidth, headerHeight+rows*panelHeight), palette())
	fonts, err := loadFonts()
	if err != nil {
		return nil, nil, err
	}
	header := newCanvas(page, page.Rect, fonts)
	header.text(title, titleStyle, pageMargin+marginLeft, 42, alignStart)
	header.text(micro.Replace(subtitle), subtitleStyle, pageMargin+marginLeft, 68, alignStart)
	return page, fonts, nil
}
