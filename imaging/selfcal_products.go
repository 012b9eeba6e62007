package imaging

import (
	"bufio"
	"encoding/csv"
	"io"
	"math"
	"math/cmplx"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/visage/visage/fits"
)

const gainsName, calibratedName = "gains.csv", "calibrated.uvfits"

var gainColumns = []string{"time_utc", "time_mjd", "window", "frequency_hz", "station", "amplitude", "phase_deg", "amplitude_std", "phase_std_deg", "reference"}

func isGainTable(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	line, _, _ := bufio.NewReader(file).ReadLine()
	return string(line) == strings.Join(gainColumns, ",")
}

// WriteGains writes the gains as CSV, with a header row.
func (c *SelfCalibration) WriteGains(w io.Writer) error {
	table := csv.NewWriter(w)
	_ = table.Write(gainColumns) // Error reports any failure
	number := func(value float64, decimals int) string { return strconv.FormatFloat(value, 'f', decimals, 64) }
	sampled := slices.ContainsFunc(c.Gains, func(g Gain) bool { return g.AmplitudeStd+g.PhaseStd > 0 })
	for _, g := range c.Gains {
		band := c.Data.Bands[g.Band]
		var amplitudeStd, phaseStd string
		if sampled {
			amplitudeStd, phaseStd = number(g.AmplitudeStd, 5), number(g.PhaseStd*180/math.Pi, 3)
		}
		_ = table.Write([]string{
			fits.FormatDate(g.Time), number(g.Time, 8), strconv.Itoa(band.Window), number((band.Freq[0]+band.Freq[len(band.Freq)-1])/2, 0),
			c.stationCell(g.Station), number(cmplx.Abs(g.Value), 5), number(cmplx.Phase(g.Value)*180/math.Pi, 3),
			amplitudeStd, phaseStd, c.stationCell(g.Reference),
		})
	}
	table.Flush()
	return table.Error()
}

// stationCell keeps a name from passing for a spreadsheet's formula.
func (c *SelfCalibration) stationCell(station int) string {
	name := c.Data.Stations[station].Name
	if strings.IndexAny(name, "=+-@\t\r") == 0 {
		return "'" + name
	}
	return name
}

// SelfcalSummary is a SelfCalibration as summary.json gives it.
type SelfcalSummary struct {
	Centred           bool             `json:"centred"`
	PhaseInterval     float64          `json:"phase_interval_s"`
	AmplitudeInterval float64          `json:"amplitude_interval_s"`
	Stations          []StationSummary `json:"stations"`
}

// StationSummary sums up the gains of one station.
type StationSummary struct {
	Name      string  `json:"name"`
	Amplitude float64 `json:"median_amplitude"`
}

// Summary returns nil if c is.
func (c *SelfCalibration) Summary() *SelfcalSummary {
	if c == nil {
		return nil
	}
	s := &SelfcalSummary{Centred: c.Centred, PhaseInterval: c.PhaseInterval.Seconds(), AmplitudeInterval: c.AmplitudeInterval.Seconds()}
	amplitudes := make([][]float64, len(c.Data.Stations))
	for _, g := range c.Gains {
		amplitudes[g.Station] = append(amplitudes[g.Station], cmplx.Abs(g.Value))
	}
	for station, values := range amplitudes {
		if slices.Sort(values); len(values) > 0 {
			s.Stations = append(s.Stations, StationSummary{c.Data.Stations[station].Name, values[len(values)/2]})
		}
	}
	return s
}
