package report

import (
	"bytes"
	_ "embed"
	"encoding/base64"
	"html/template"
	"image"
	"io"
)

// Page is a web page that needs no other file: a table over rows of panels.
// All its strings are shown as text.
type Page struct {
	Title, Subtitle string
	Warnings        []string
	Table           [][]string // the first row and the first column are headings
	Notes           []string   // beside the table
	Sections        []Section
	Footer          string
}

// Section is a row of panels under a heading.
type Section struct {
	Title  string
	Alert  string // unless empty, stands out above the panels
	Panels []Panel
}

//go:embed page.html
var pageSource string

// WriteHTML writes the page, with its panels inside it.
func (p Page) WriteHTML(w io.Writer) error {
	columns := 1
	for _, section := range p.Sections {
		columns = max(columns, len(section.Panels))
	}
	page, err := template.New("page").Funcs(template.FuncMap{"picture": Panel.dataURL, "columns": func() int { return columns }}).Parse(pageSource)
	if err != nil {
		return err
	}
	return page.Execute(w, p)
}

// dataURL returns the panel as a PNG image.
func (p Panel) dataURL() (template.URL, error) {
	if err := p.check(); err != nil {
		return "", err
	}
	fonts, err := loadFonts()
	if err != nil {
		return "", err
	}
	picture := image.NewPaletted(image.Rect(0, 0, panelWidth, panelHeight), palette())
	p.draw(canvas{picture, fonts}, image.Pt(marginLeft, marginTop))
	var file bytes.Buffer
	err = quickPNG.Encode(&file, picture)
	return template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(file.Bytes())), err
}
