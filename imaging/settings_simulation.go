package imaging

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// Simulation says how to observe a sky. Get one from Config.Simulation. Each
// field is a key under "simulate" in config.yaml, and a flag of visage simulate.
type Simulation struct {
	Array          string        `mapstructure:"array" zero:"none" help:"an array of the config; a preset sets it"`
	Stations       []string      `mapstructure:"stations" zero:"all" help:"which of its stations observe"`
	Frequency      sky.Frequency `mapstructure:"frequency" help:"centre of the band"`
	Bandwidth      sky.Frequency `mapstructure:"bandwidth" help:"width of the whole band"`
	Channels       int           `mapstructure:"channels" help:"channels in the band"`
	Track          time.Duration `mapstructure:"track" help:"length of the observation, centred on transit"`
	Integration    time.Duration `mapstructure:"integration" help:"length of one sample"`
	ElevationLimit sky.Angle     `mapstructure:"elevation-limit" help:"a station observes only above this"`
	Noise          float64       `mapstructure:"noise" help:"factor on the thermal noise; 0 gives none"`
	Seed           uint64        `mapstructure:"seed" help:"the same seed gives the same noise"`

	arrays map[string]stationTable
}

// stationTable is one of a config's arrays. Its lines are parsed only when it is used.
type stationTable struct{ telescope, lines string }

// dish is a line of a stationTable.
type dish struct {
	uvdata.Station
	sefd float64 // in Jy
}

// dishes returns the stations that observe, and the name of their telescope.
func (s Simulation) dishes() (telescope string, dishes []dish, err error) {
	table, ok := s.arrays[canonical(s.Array)]
	if !ok {
		return "", nil, fmt.Errorf("array is %q, but must be one of %s", s.Array, strings.Join(slices.Sorted(maps.Keys(s.arrays)), ", "))
	}
	all, err := table.parse()
	if err != nil {
		return "", nil, fmt.Errorf("the array %s: %w", s.Array, err)
	}
	if len(s.Stations) == 0 {
		return table.telescope, all, nil
	}
	for _, name := range s.Stations {
		named := func(d dish) bool { return strings.EqualFold(d.Name, name) }
		i := slices.IndexFunc(all, named)
		if i < 0 {
			return "", nil, fmt.Errorf("stations: the array %s has no station %q", s.Array, name)
		}
		if slices.ContainsFunc(dishes, named) {
			return "", nil, fmt.Errorf("stations: %s is given twice", name)
		}
		dishes = append(dishes, all[i])
	}
	return table.telescope, dishes, nil
}

func (t stationTable) parse() ([]dish, error) {
	// Bounds, in metres, on a place's distance from the Earth's centre.
	const lowest, highest = 6.3e6, 6.4e6
	var dishes []dish
	for line := range strings.Lines(t.lines) {
		line, _, _ = strings.Cut(line, "#")
		cells := strings.Fields(line)
		if len(cells) == 0 {
			continue
		}
		var numbers []float64
		for _, cell := range cells[1:] {
			if number, err := strconv.ParseFloat(cell, 64); err == nil && !math.IsInf(number, 0) {
				numbers = append(numbers, number)
			}
		}
		if len(cells) != 6 || len(numbers) != 5 || !(numbers[3] > 0 && numbers[4] > 0) {
			return nil, fmt.Errorf(`%q is not a line of "name X Y Z diameter SEFD" under "stations: |"`, strings.TrimSpace(line))
		}
		if radius := math.Hypot(math.Hypot(numbers[0], numbers[1]), numbers[2]); !(radius > lowest && radius < highest) {
			return nil, fmt.Errorf("the station %s is not on the Earth's surface: give geocentric X, Y and Z in metres", cells[0])
		}
		dishes = append(dishes, dish{uvdata.Station{Name: cells[0], Position: [3]float64(numbers), Diameter: numbers[3]}, numbers[4]})
	}
	return dishes, nil
}
