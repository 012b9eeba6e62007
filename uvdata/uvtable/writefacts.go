package uvtable

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// formula matches the start of a cell that a spreadsheet would evaluate.
var formula = regexp.MustCompile(`([,;]"?)([=+@-])`)

func (w *writer) source() string { return cmp.Or(oneCell(w.set.Field.Name), "unknown") }

// position returns the facts that give the phase centre.
func (w *writer) position() []string {
	centre := w.set.Field.Centre
	return append([]string{fmt.Sprintf("RA: %v deg", fits.RightAscension(centre)), fmt.Sprintf("DEC: %v deg", centre.Dec.In(sky.Degree))}, w.frame()...)
}

func (w *writer) frame() []string {
	centre := w.set.Field.Centre
	return []string{"FRAME: " + cmp.Or(oneCell(centre.Frame), "ICRS"), fmt.Sprintf("EQUINOX: %v", cmp.Or(centre.Equinox, 2000))}
}

// facts returns what every style with free comments states.
func (w *writer) facts() []string {
	lines := slices.Concat([]string{"SRC: " + w.source()}, w.position(), []string{fmt.Sprintf("BW: %v Hz", w.bandwidth)})
	if w.set.Telescope != "" {
		lines = append(lines, "TELESCOPE: "+oneCell(w.set.Telescope))
	}
	for _, line := range w.history {
		lines = append(lines, historyMark+line)
	}
	return lines
}

// historyMark opens a comment that is neither a fact nor a header, whatever it says.
const historyMark = "HISTORY "

func (w *writer) frankFacts() []string {
	return append(w.facts(), fmt.Sprintf("FREQ: %v Hz", w.frequency))
}

// uvplotFacts puts the wavelength on the second line, as uvplot does.
func (w *writer) uvplotFacts() []string {
	return slices.Insert(w.facts(), 1, fmt.Sprintf("wavelength[m] = %v", uvdata.SpeedOfLight/w.frequency))
}

// ehtFacts is one line, since scripts for the EHT's releases skip just that.
func (w *writer) ehtFacts() []string {
	facts := append([]string{"SRC: " + w.source(), fmt.Sprintf("DATE(MJD): %.0f", w.midnight), fmt.Sprintf("FREQ: %vGHz", w.frequency/1e9)}, w.position()...)
	for i := range facts {
		facts[i] = strings.ReplaceAll(facts[i], " ", "")
	}
	return []string{strings.Join(facts, string(w.separator))}
}

// ehtImagingFacts has the lines and words in the places where eht-imaging looks for them.
func (w *writer) ehtImagingFacts() []string {
	centre, rule := w.set.Field.Centre, strings.Repeat("-", 64)
	lines := []string{
		"SRC: " + w.source(), "RA: " + sexagesimal(fits.RightAscension(centre)/15, "h"), "DEC: " + sexagesimal(centre.Dec.In(sky.Degree), "deg"),
		fmt.Sprintf("MJD: %.0f", w.midnight), fmt.Sprintf("RF: %v GHz", w.frequency/1e9), fmt.Sprintf("BW: %v GHz", w.bandwidth/1e9),
		"PHASECAL: 1", "AMPCAL: 1", rule, "Site X(m) Y(m) Z(m) SEFD",
	}
	if centre.Equinox != 0 && centre.Equinox != 2000 { // after the words that eht-imaging reads
		lines[2] += " " + strings.Join(w.frame(), " ")
	}
	for i, station := range w.set.Stations {
		lines = append(lines, fmt.Sprintf("%s %.5f %.5f %.5f 0", w.stations[i], station.Position[0], station.Position[1], station.Position[2]))
	}
	return append(lines, rule)
}

func sexagesimal(value float64, unit string) string {
	const ticks = 1e9 // in a second; rounding comes first, so that 59.9999999999 s carries
	count, sign := int64(math.Round(math.Abs(value)*3600*ticks)), ""
	if value < 0 {
		sign = "-"
	}
	return fmt.Sprintf("%s%d %s %d m %.9f s", sign, count/(3600*ticks), unit, count/(60*ticks)%60, float64(count%(60*ticks))/ticks)
}
