package uvtable

import (
	"fmt"
	"strings"
)

// Style is a layout in which tables are written.
type Style string

// Text and CSV keep all of a set. The others are what their programs read, and
// have no w.
const (
	Text       Style = "txt"
	CSV        Style = "csv"
	Frank      Style = "frank"
	Galario    Style = "galario"
	UVPlot     Style = "uvplot"
	EHTText    Style = "eht-txt"
	EHTCSV     Style = "eht-csv"
	EHTImaging Style = "ehtim"
)

// Styles lists the names of the styles.
func Styles() []string {
	var names []string
	for _, layout := range layouts {
		names = append(names, string(layout.style))
	}
	return names
}

// layout is what a style writes. A column holds what the reader takes its name to mean.
type layout struct {
	style     Style
	separator byte
	preamble  func(*writer) []string // comment lines
	lead      string                 // in front of the columns' names
	columns   []string
}

var (
	fullColumns   = []string{"u[m]", "v[m]", "w[m]", "frequency[Hz]", "Re[Jy]", "Im[Jy]", "weight[Jy^-2]", "time[MJD]", "station1", "station2"}
	uvplotColumns = []string{"u[m]", "v[m]", "Re(V)[Jy]", "Im(V)[Jy]", "weight"}
	ehtColumns    = []string{"time(UTC)", "T1", "T2", "U(lambda)", "V(lambda)", "Iamp(Jy)", "Iphase(d)", "Isigma(Jy)"}

	layouts = []layout{
		{Text, ' ', (*writer).facts, "# ", fullColumns},
		{CSV, ',', (*writer).facts, "", fullColumns},
		{Frank, ' ', (*writer).frankFacts, "# ", []string{"u [lambda]", "v [lambda]", "Re(V) [Jy]", "Im(V) [Jy]", "weight [Jy^-2]"}},
		{Galario, '\t', (*writer).uvplotFacts, "# Columns:\t", uvplotColumns},
		{UVPlot, '\t', (*writer).uvplotFacts, "# Columns:\t", uvplotColumns},
		{EHTText, ' ', (*writer).ehtFacts, "# ", ehtColumns},
		{EHTCSV, ',', (*writer).ehtFacts, "#", ehtColumns},
		{EHTImaging, ' ', (*writer).ehtImagingFacts, "# ", []string{
			"time (hr)", "tint", "T1", "T2", "Tau1", "Tau2", "U (lambda)", "V (lambda)", "Iamp (Jy)", "Iphase(d)", "Qamp (Jy)", "Qphase(d)",
			"Uamp (Jy)", "Uphase(d)", "Vamp (Jy)", "Vphase(d)", "Isigma (Jy)", "Qsigma (Jy)", "Usigma (Jy)", "Vsigma (Jy)",
		}},
	}
)

func (s Style) layout() (layout, error) {
	for _, layout := range layouts {
		if layout.style == s {
			return layout, nil
		}
	}
	return layout{}, fmt.Errorf("%q is no style of uv-table; choose among %s", string(s), strings.Join(Styles(), ", "))
}
