package main

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/visage/visage/imaging"
)

// calibration says what was done to the data before they were imaged.
func (t table) calibration(r *imaging.Result, s imaging.Settings) {
	if c := r.Calibration.Summary(); c != nil {
		every := func(interval time.Duration) string {
			if interval = max(interval, s.AverageTime); interval == 0 {
				return "integration"
			}
			return interval.Round(time.Second).String()
		}
		t.row("Gains", fmt.Sprintf("phases each %s, amplitudes each %s", every(r.Calibration.PhaseInterval), every(r.Calibration.AmplitudeInterval)))
		order := func(a, b imaging.StationSummary) int { return cmp.Compare(a.Amplitude, b.Amplitude) }
		low, high := slices.MinFunc(c.Stations, order), slices.MaxFunc(c.Stations, order)
		t.row("", fmt.Sprintf("median amplitudes from %.2f (%s) to %.2f (%s)", low.Amplitude, low.Name, high.Amplitude, high.Name))
		if c.Centred {
			t.row("Position", "unknown, since the phases were not calibrated: the source is put at the centre")
		}
	}
	if r.Confined && s.Mask == "" {
		t.row("Mask", "automatic, since the array is sparse")
	}
	if r.ExtendedFlux > 0 {
		t.row("Left out", r.ExtendedFlux.String()+" that only stations of one site see")
	}
}

// closures adds to the table of methods.
func (t table) closures(reconstructions []*imaging.Reconstruction) {
	if reconstructions[0].Closures == nil {
		return
	}
	phases, amplitudes := []any{"Closure phase χ²"}, []any{"Closure amplitude χ²"}
	cell := func(chiSquared float64, count int) string {
		if count == 0 {
			return "none measured"
		}
		return fmt.Sprintf("%.2f", chiSquared)
	}
	for _, r := range reconstructions {
		phases = append(phases, cell(r.Closures.Phase, r.Closures.Phases))
		amplitudes = append(amplitudes, cell(r.Closures.LogAmplitude, r.Closures.LogAmplitudes))
	}
	t.row(phases...)
	t.row(amplitudes...)
}
