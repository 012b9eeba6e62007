package uvtable

import (
	"cmp"
	"errors"
	"io"
	"math"
	"math/cmplx"
	"slices"
	"strconv"
	"strings"

	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/uvdata"
)

type writer struct {
	layout
	set       *uvdata.Set
	history   []string
	names     []name
	stations  []string
	frequency float64 // in Hz: the middle of the band
	bandwidth float64 // in Hz, of a channel: what smears each sample
	midnight  float64 // before the first row, as a modified Julian date
	scaled    bool    // whether the table states one frequency for all rows
}

// Write writes a line for each usable sample of a set. Lines of history become
// comments, except in the EHT's and eht-imaging's styles, which have no place
// for them.
//
// Galario and UVPlot state one wavelength, so their u and v are in metres at
// that wavelength: each sample keeps its place in the uv plane.
func Write(out io.Writer, set *uvdata.Set, style Style, history ...string) error {
	layout, err := style.layout()
	if err != nil {
		return err
	}
	if len(set.Bands) == 0 {
		return errors.New("there are no visibilities to write")
	}
	w := writer{layout: layout, set: set, history: history, midnight: math.Floor(set.Start()), stations: stationLabels(set.Stations)}
	w.frequency, _ = set.Spectrum()
	w.bandwidth = set.Window(&set.Bands[0]).ChannelWidth
	for _, column := range layout.columns {
		name := parseName(column)
		if strings.HasSuffix(column, "sigma (Jy)") { // eht-imaging wants an error for Q, U and V too, which are zero
			name.role = sigma
		}
		w.names = append(w.names, name)
	}
	w.scaled = !slices.ContainsFunc(w.names, func(n name) bool { return n.role == frequency })
	var head strings.Builder
	for _, line := range layout.preamble(&w) {
		head.WriteString(cmp.Or(strings.TrimSuffix(layout.lead, "Columns:\t"), "# ") + oneLine(line) + "\n")
	}
	head.WriteString(layout.lead + strings.Join(layout.columns, string(layout.separator)) + "\n")
	if _, err := io.WriteString(out, head.String()); err != nil {
		return err
	}
	for b := range set.Bands {
		if err := w.writeBand(out, &set.Bands[b]); err != nil {
			return err
		}
	}
	return nil
}

// writeBand formats a piece of the band on each core, and writes the pieces in order.
func (w *writer) writeBand(out io.Writer, band *uvdata.Band) error {
	const piece = 8192 // samples
	texts := make([][]byte, parallel.Workers())
	for start := 0; start < len(band.Vis); start += piece * len(texts) {
		parallel.For(len(texts), func(_, task int) {
			text := texts[task][:0]
			for i := start + task*piece; i < min(start+(task+1)*piece, len(band.Vis)); i++ {
				if band.Weight[i] > 0 {
					text = w.appendLine(text, band, i)
				}
			}
			texts[task] = text
		})
		for _, text := range texts {
			if _, err := out.Write(text); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *writer) appendLine(line []byte, band *uvdata.Band, i int) []byte {
	row, freq, vis := &band.Rows[i/len(band.Freq)], band.Freq[i%len(band.Freq)], complex128(band.Vis[i])
	for c := range w.names {
		value, bits := 0.0, 32
		switch name := &w.names[c]; name.role {
		case uCoordinate, vCoordinate, wCoordinate:
			value, bits = [...]float64{row.U, row.V, row.W}[name.role-uCoordinate], 64
			if name.unit != "m" {
				value *= freq / uvdata.SpeedOfLight
			} else if w.scaled {
				value *= freq / w.frequency
			}
		case frequency:
			value, bits = freq, 64
		case realPart:
			value = real(vis)
		case imaginaryPart:
			value = imag(vis)
		case amplitude:
			value = cmplx.Abs(vis)
		case phase:
			value = cmplx.Phase(vis) / degree
		case weight:
			value = float64(band.Weight[i])
		case sigma:
			value = 1 / math.Sqrt(float64(band.Weight[i]))
		case moment:
			if value, bits = row.Time, 64; name.unit != "mjd" {
				value = (row.Time - w.midnight) * 24
			}
		case firstStation, secondStation:
			line = append(append(line, w.stations[[...]int32{row.Station1, row.Station2}[name.role-firstStation]]...), w.separator)
			continue
		}
		line = append(strconv.AppendFloat(line, value, 'g', -1, bits), w.separator)
	}
	line[len(line)-1] = '\n'
	return line
}

// stationLabels returns distinct names that are one cell in any style, and no
// formula to a spreadsheet.
func stationLabels(stations []uvdata.Station) []string {
	labels, taken := make([]string, len(stations)), map[string]bool{}
	for i, station := range stations {
		label := oneCell(station.Name)
		for label == "" || taken[strings.ToUpper(label)] {
			label += "_" + strconv.Itoa(i+1)
		}
		labels[i], taken[strings.ToUpper(label)] = label, true
	}
	return labels
}

func oneCell(text string) string {
	return strings.TrimLeft(strings.Map(func(r rune) rune {
		if r <= ' ' || r > '~' || strings.ContainsRune(`,;|"#%!=:`, r) {
			return '_'
		}
		return r
	}, text), "+-@/")
}

// oneLine keeps a comment from ending early, and a spreadsheet from finding a formula in it.
func oneLine(text string) string {
	return formula.ReplaceAllString(strings.Join(strings.Fields(text), " "), "$1 $2")
}
