package aips

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/visage/visage/uvdata"
)

const (
	maxStationNumber = 1 << 16
	maxSubarrays     = 100 // the baseline code has room for no more
	earthRadius      = 6.371e6
)

// dishes gives, in metres, the diameters of arrays whose files often omit them.
var dishes = map[string]float64{"VLA": 25, "EVLA": 25, "JVLA": 25, "ATCA": 22, "WSRT": 25, "GMRT": 45, "MEERKAT": 13.5}

// stationIndex holds, by subarray and station number, 1 plus the index into
// Header.Stations, or 0. Entry 0 is the first table, which serves subarrays without one.
type stationIndex [maxSubarrays + 1][]int32

func (s *stationIndex) find(subarray, number, listed int) int32 {
	numbers := s[0]
	if subarray > 0 && subarray <= maxSubarrays && s[subarray] != nil {
		numbers = s[subarray]
	}
	if number < len(numbers) && numbers[number] > 0 {
		return numbers[number] - 1
	}
	return int32(listed + number)
}

func (r *reader) readStations() {
	header := &r.layout.Header
	header.Telescope = uvdata.TrueTelescope(r.header.Text("TELESCOP"), r.array.freq.Value)
	earlier := map[string]int32{} // stations of other subarrays, by name
	for _, t := range r.tables[r.dialect.Stations] {
		header.Telescope = cmp.Or(header.Telescope, t.Text("ARRNAM"))
		var numbers []int32
		stations, taken := t.stations(dishes[strings.ToUpper(header.Telescope)], r.dialect.Correlator), map[int32]bool{}
		for i, station := range stations {
			number := int(t.Column("NOSTA").Float(t.rows[i], 0, float64(i+1)))
			if number < 0 || number >= maxStationNumber {
				continue
			}
			station.Name = cmp.Or(station.Name, fmt.Sprintf("ANT%d", number))
			entry := earlier[station.Name]
			if entry == 0 || taken[entry] {
				header.Stations = append(header.Stations, station)
				entry = int32(len(header.Stations))
			}
			numbers = append(numbers, make([]int32, max(0, number+1-len(numbers)))...)
			numbers[number], earlier[station.Name], taken[entry] = entry, entry, true
		}
		if subarray := t.Int("EXTVER", 1); subarray > 0 && subarray <= maxSubarrays {
			r.stations[subarray] = numbers
		}
		if r.stations[0] == nil {
			r.stations[0] = numbers
		}
	}
}

// stations returns one station for each row of a table. Offsets from the array's
// centre have x in its meridian, unless the axes are geocentric.
func (t table) stations(usualDiameter float64, geocentricAxes bool) []uvdata.Station {
	centre := [3]float64{t.Float("ARRAYX", 0), t.Float("ARRAYY", 0), t.Float("ARRAYZ", 0)}
	sin, cos := math.Sincos(math.Atan2(centre[1], centre[0]))
	if geocentricAxes {
		sin, cos = 0, 1
	}
	onEarth := func(p [3]float64) bool { return math.Abs(floats.Norm(p[:], 2)/earthRadius-1) < 0.01 }
	stations, sumY := make([]uvdata.Station, len(t.rows)), 0.0
	for i, row := range t.rows {
		xyz := t.Column("STABXYZ")
		p := [3]float64{xyz.Float(row, 0, 0), xyz.Float(row, 1, 0), xyz.Float(row, 2, 0)}
		if !onEarth(p) { // then it is relative to the centre
			p = [3]float64{centre[0] + cos*p[0] - sin*p[1], centre[1] + sin*p[0] + cos*p[1], centre[2] + p[2]}
		}
		stations[i].Name = t.Column("ANNAME").Text(row)
		stations[i].Diameter = cmp.Or(max(0, t.Column("DIAMETER").Float(row, 0, 0)), usualDiameter)
		if onEarth(p) {
			stations[i].Position, sumY = p, sumY+p[1]
		}
	}
	// AIPS once counted y westwards for VLBI, and did not say so. The VLBA lies at negative y.
	if t.Text("XYZHAND") == "LEFT" || (!geocentricAxes && !t.Has("XYZHAND") && t.Text("ARRNAM") == "VLBA" && sumY > 0) {
		for i := range stations {
			stations[i].Position[1] *= -1
		}
	}
	return stations
}
