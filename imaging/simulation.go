package imaging

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/visage/visage/imaging/simulate"
	"github.com/visage/visage/internal/options"
	"github.com/visage/visage/sky"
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
	Declination    *sky.Angle    `mapstructure:"declination" zero:"auto" help:"move the sky to this declination"`
	Cell           sky.Angle     `mapstructure:"cell" zero:"auto" help:"rescale the sky to this pixel size, keeping its flux"`
	CellsPerBeam   float64       `mapstructure:"cells-per-beam" zero:"auto" help:"rescale the sky so that this many pixels span the beam"`
	Noise          float64       `mapstructure:"noise" help:"factor on the thermal noise; 0 gives none"`
	PeakOverNoise  float64       `mapstructure:"peak-over-noise" zero:"none" help:"set the noise by this ratio in the natural dirty image"`
	Seed           uint64        `mapstructure:"seed" help:"the same seed gives the same noise"`

	arrays map[string]stationTable
}

// stationTable is one of a config's arrays. Its lines are parsed only when it is used.
type stationTable struct{ telescope, lines string }

// Validate reports an array or a station that does not exist. Observe checks the rest.
func (s Simulation) Validate() error {
	_, err := s.Observers()
	return err
}

// Observers returns the stations that take part.
func (s Simulation) Observers() (simulate.Array, error) {
	if s.Array == "" {
		return simulate.Array{}, errors.New("no array is chosen: give a preset, such as --preset vla; visage presets lists them")
	}
	table, ok := s.arrays[options.Canonical(s.Array)]
	if !ok {
		return simulate.Array{}, fmt.Errorf("array is %q, but must be one of %s", s.Array, strings.Join(slices.Sorted(maps.Keys(s.arrays)), ", "))
	}
	array := simulate.Array{Telescope: cmp.Or(table.telescope, strings.ToUpper(s.Array))}
	if err := array.Stations.UnmarshalText([]byte(table.lines)); err != nil {
		return array, fmt.Errorf("arrays: %s: %w", s.Array, err)
	}
	return array.Select(s.Stations)
}

// Observe returns simulated visibilities of a sky.
func (s Simulation) Observe(ctx context.Context, target simulate.Sky) (*simulate.Observation, error) {
	array, err := s.Observers()
	if err != nil {
		return nil, err
	}
	return simulate.Observe(ctx, target, array, simulate.Settings{
		Frequency: s.Frequency, Bandwidth: s.Bandwidth, Channels: s.Channels,
		Track: s.Track, Integration: s.Integration, ElevationLimit: s.ElevationLimit,
		Declination: s.Declination, Cell: s.Cell, CellsPerBeam: s.CellsPerBeam,
		Noise: s.Noise, PeakOverNoise: s.PeakOverNoise, Seed: s.Seed,
	})
}
