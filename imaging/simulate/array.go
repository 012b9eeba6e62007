package simulate

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/visage/visage/uvdata"
)

// Array is a set of stations.
type Array struct {
	Telescope string
	Stations  Stations
}

// Station is an antenna and its sensitivity.
type Station struct {
	uvdata.Station
	SEFD float64 // system-equivalent flux density of one polarisation, in Jy
}

// Stations reads from text with a line for each: a name, geocentric X, Y and Z
// in metres, the diameter in metres and the SEFD in Jy. # starts a comment.
type Stations []Station

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Stations) UnmarshalText(text []byte) error {
	*s = nil
	for line := range strings.Lines(string(text)) {
		line, _, _ = strings.Cut(line, "#")
		if line = strings.TrimSpace(strings.NewReplacer(",", " ", ";", " ").Replace(line)); line == "" {
			continue
		}
		var station Station
		p := &station.Position
		if _, err := fmt.Sscanln(line, &station.Name, &p[0], &p[1], &p[2], &station.Diameter, &station.SEFD); err != nil {
			return fmt.Errorf("cannot read the station %q; write a name, X, Y, Z, diameter and SEFD", line)
		}
		*s = append(*s, station)
	}
	return nil
}

// Select returns the array with only the named stations, in that order. No
// names, or the one name "all", keep every station.
func (a Array) Select(names []string) (Array, error) {
	if len(names) == 0 || (len(names) == 1 && strings.EqualFold(names[0], "all")) {
		return a, nil
	}
	selected := Array{Telescope: a.Telescope}
	for _, name := range names {
		named := func(s Station) bool { return strings.EqualFold(s.Name, strings.TrimSpace(name)) }
		i := slices.IndexFunc(a.Stations, named)
		if i < 0 {
			return Array{}, fmt.Errorf("the array %s has no station %q", a.Telescope, name)
		}
		if !slices.ContainsFunc(selected.Stations, named) {
			selected.Stations = append(selected.Stations, a.Stations[i])
		}
	}
	return selected, nil
}

// LongestBaseline is in metres.
func (a Array) LongestBaseline() (longest float64) {
	for i, first := range a.Stations {
		for _, second := range a.Stations[:i] {
			longest = max(longest, floats.Distance(first.Position[:], second.Position[:], 2))
		}
	}
	return longest
}

func (a Array) validate() error {
	if len(a.Stations) < 2 {
		return errors.New("an array needs at least two stations")
	}
	for _, station := range a.Stations {
		if radius := floats.Norm(station.Position[:], 2); !(radius > 6.3e6 && radius < 6.4e6) {
			return fmt.Errorf("station %s is not on the Earth's surface; give geocentric X, Y and Z in metres", station.Name)
		}
		if !(station.SEFD > 0) || math.IsInf(station.SEFD, 0) {
			return fmt.Errorf("station %s needs a positive SEFD", station.Name)
		}
	}
	return nil
}

// middle returns the longitude and latitude, in radians, above the mean of the stations.
func (a Array) middle() (longitude, latitude float64) {
	var sum [3]float64
	for _, station := range a.Stations {
		floats.Add(sum[:], station.Position[:])
	}
	return math.Atan2(sum[1], sum[0]), math.Atan2(sum[2], math.Hypot(sum[0], sum[1]))
}

// zenith returns the normal to the WGS 84 ellipsoid at a station.
func (s *Station) zenith() [3]float64 {
	const eccentricitySquared = 6.69437999e-3
	up := [3]float64{s.Position[0], s.Position[1], s.Position[2] / (1 - eccentricitySquared)}
	floats.Scale(1/floats.Norm(up[:], 2), up[:])
	return up
}
