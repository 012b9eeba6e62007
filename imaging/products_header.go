package imaging

import (
	"fmt"

	"github.com/visage/visage"
	"github.com/visage/visage/fits"
	"github.com/visage/visage/internal/options"
	"github.com/visage/visage/uvdata"
)

// meta is the header that all the images share.
func (p Products) meta() fits.Meta {
	meta := p.Data.ImageMeta()
	if spectra := p.Result.Spectra; spectra != nil {
		meta.Frequency = spectra.Frequency
	}
	meta.History = append(History(p.Inputs, &p.Settings), SelectionHistory(p.Data, p.Selection)...)
	meta.History = append(meta.History, "imaged by: "+p.achieved().Method)
	return meta
}

// History returns the lines of FITS HISTORY that record this program's
// version, the inputs, and the *Settings or *Simulation that were used.
func History(inputs []string, settings any) []string {
	lines := []string{"visage " + visage.Version()}
	for _, input := range inputs {
		lines = append(lines, "input: "+input)
	}
	for _, option := range options.Of(settings) {
		lines = append(lines, fmt.Sprintf("%s: %s", option.Key, option))
	}
	return lines
}

// SelectionHistory returns the lines of FITS HISTORY that record which part of
// the inputs the data are, and how they were read.
func SelectionHistory(data *uvdata.Set, selection uvdata.Selection) []string {
	s := summariseSelection(data, selection)
	lines := []string{
		fmt.Sprint("field: ", s.Field), "spw: " + s.Windows, "channels: " + s.Channels,
		"time: " + s.Time, "stations: " + s.Stations, "uv-range: " + s.UVRange,
	}
	if s.Fields != nil {
		lines[0] = "field: " + options.Text(s.Fields)
	}
	if dishes := data.DishKinds(); dishes != nil {
		lines = append(lines, "primary beam: "+options.Text(dishes))
	}
	for _, note := range data.Notes {
		lines = append(lines, "note: "+note)
	}
	return lines
}
