package imaging

import (
	"fmt"

	"github.com/visage/visage"
	"github.com/visage/visage/fits"
	"github.com/visage/visage/internal/options"
)

// meta is the header that all the images share.
func (p Products) meta() fits.Meta {
	meta := p.Data.ImageMeta()
	s := p.selectionSummary()
	meta.History = append(History(p.Inputs, &p.Settings), fmt.Sprint("field: ", s.Field), "spw: "+s.Windows, "channels: "+s.Channels)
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
