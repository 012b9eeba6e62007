package uvfits

import (
	"math"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/sky"
)

func (w *writer) writeFrequencies() error {
	var offsets []float64
	var widths, totals []float32
	var sidebands []int32
	for _, ladder := range w.ladders {
		offsets = append(offsets, ladder.frequency()-w.ladders[0].frequency())
		widths, totals = append(widths, float32(ladder.step)), append(totals, float32(math.Abs(ladder.step)*float64(w.channels)))
		sidebands = append(sidebands, int32(math.Copysign(1, ladder.step)))
	}
	return w.WriteTable("AIPS FQ", keywords("EXTVER", 1, "NO_IF", len(w.ladders)), [][]fits.Cell{{
		{Name: "FRQSEL", Value: []int32{1}},
		{Name: "IF FREQ", Unit: "HZ", Value: offsets},
		{Name: "CH WIDTH", Unit: "HZ", Value: widths},
		{Name: "TOTAL BANDWIDTH", Unit: "HZ", Value: totals},
		{Name: "SIDEBAND", Value: sidebands},
	}})
}

// writeStations writes an AN table with the columns and keywords of AIPS's
// own. Mounts are alt-azimuth and feeds circular, which Stokes I ignores.
func (w *writer) writeStations() error {
	const (
		nameWidth      = 8
		degreesPerDay  = 360.98564736629 // of mean sidereal time
		degreesAtJ2000 = 280.46061837
	)
	width := nameWidth
	for _, station := range w.set.Stations {
		width = max(width, len(station.Name))
	}
	var rows [][]fits.Cell
	for i, station := range w.set.Stations {
		rows = append(rows, []fits.Cell{
			{Name: "ANNAME", Value: fits.Characters{Text: station.Name, Width: width}},
			{Name: "STABXYZ", Unit: "METERS", Value: station.Position[:]},
			{Name: "ORBPARM", Value: []float64{}},
			{Name: "NOSTA", Value: []int32{int32(i + 1)}},
			{Name: "MNTSTA", Value: []int32{0}},
			{Name: "STAXOF", Unit: "METERS", Value: []float32{0}},
			{Name: "DIAMETER", Unit: "METERS", Value: []float32{float32(station.Diameter)}},
			{Name: "POLTYA", Value: fits.Characters{Text: "R", Width: 1}},
			{Name: "POLAA", Unit: "DEGREES", Value: []float32{0}},
			{Name: "POLCALA", Value: []float32{}},
			{Name: "POLTYB", Value: fits.Characters{Text: "L", Width: 1}},
			{Name: "POLAB", Unit: "DEGREES", Value: []float32{0}},
			{Name: "POLCALB", Value: []float32{}},
		})
	}
	sidereal := degreesAtJ2000 + degreesPerDay*(w.midnight-sky.J2000)
	return w.WriteTable("AIPS AN", keywords(
		"EXTVER", 1, "ARRNAM", w.set.Telescope, "ARRAYX", 0.0, "ARRAYY", 0.0, "ARRAYZ", 0.0, "FRAME", "ITRF", "XYZHAND", "RIGHT",
		"RDATE", w.date(), "GSTIA0", sidereal-360*math.Floor(sidereal/360), "DEGPDY", degreesPerDay,
		"POLARX", 0.0, "POLARY", 0.0, "UT1UTC", 0.0, "DATUTC", 0.0, "IATUTC", 0.0, "TIMSYS", "UTC", "TIMESYS", "UTC",
		"FREQ", w.ladders[0].frequency(), "FREQID", 1, "NO_IF", len(w.ladders), "NUMORB", 0, "NOPCAL", 0,
	), rows)
}
