package uvdata

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/visage/visage/fits"
)

// Spectrum returns the centre and the width, in Hz, of the range that the
// set's channels cover from edge to edge.
func (s *Set) Spectrum() (centre, width float64) {
	if len(s.Bands) == 0 {
		return 0, 0
	}
	low, high := math.Inf(1), math.Inf(-1)
	for _, band := range s.Bands {
		half := s.Window(&band).ChannelWidth / 2
		low, high = min(low, floats.Min(band.Freq)-half), max(high, floats.Max(band.Freq)+half)
	}
	return (low + high) / 2, high - low
}

// Window returns a band's spectral window, which is empty if the header has none.
func (s *Set) Window(band *Band) Window {
	if band.Window >= len(s.Windows) {
		return Window{}
	}
	return s.Windows[band.Window]
}

// Start returns the time of the earliest row as a modified Julian date, or 0.
func (s *Set) Start() (mjd float64) {
	for _, band := range s.Bands {
		start, _ := timeRange(band.Rows)
		mjd = leastKnown(mjd, start)
	}
	return mjd
}

// Site returns the position of the station nearest to the middle of the array,
// which for VLBI lies deep underground. It is zero if no position is known.
func (h *Header) Site() (site [3]float64) {
	var known [][3]float64
	var middle [3]float64
	for _, station := range h.Stations {
		if station.Position != [3]float64{} {
			known = append(known, station.Position)
			floats.Add(middle[:], station.Position[:])
		}
	}
	floats.Scale(1/float64(len(known)), middle[:])
	nearest := math.Inf(1)
	for _, position := range known {
		if distance := floats.Distance(position[:], middle[:], 2); distance < nearest {
			site, nearest = position, distance
		}
	}
	return site
}

// ImageMeta returns the header of an image of the set, but for its unit, beam and history.
func (s *Set) ImageMeta() fits.Meta {
	meta := fits.Meta{Centre: s.Field.Centre, Object: s.Field.Name, Telescope: s.Telescope, Date: s.Start(), Site: s.Site()}
	meta.Frequency, meta.Bandwidth = s.Spectrum()
	if len(s.Bands) > 0 {
		window := s.Window(&s.Bands[0])
		meta.SpectralFrame, meta.RestFrequency = window.Frame, window.RestFrequency
	}
	return meta
}

// stationName also names the stations that the header lacks.
func (h *Header) stationName(index int32) string {
	if int(index) < len(h.Stations) {
		return h.Stations[index].Name
	}
	return fmt.Sprintf("ANT%d", int(index)-len(h.Stations))
}
