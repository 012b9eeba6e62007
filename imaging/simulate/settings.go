package simulate

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/visage/visage/sky"
)

const (
	defaultCellsPerBeam = 5
	maxSamples          = 500e6 // 6 GB, or 26 GB with one channel
)

// Settings describe an observation.
type Settings struct {
	Frequency sky.Frequency // at the centre of the band
	Bandwidth sky.Frequency // of the whole band
	Channels  int
	// Track is centred on the source's transit over the middle of the array.
	Track          time.Duration
	Integration    time.Duration
	ElevationLimit sky.Angle
	// Declination moves the sky. If nil, the sky keeps its own; one that has none
	// passes over the middle of the array, but at least 15° from the equator.
	Declination *sky.Angle

	// Noise multiplies the thermal noise. At 0 none is added, and the weights are thermal.
	Noise float64
	// PeakOverNoise, if positive, takes the place of Noise: it is the ratio that the
	// naturally weighted dirty image is to have.
	PeakOverNoise float64
	Seed          uint64

	// Cell, if positive, replaces the sky's. Each pixel keeps its flux.
	Cell sky.Angle
	// CellsPerBeam, if positive and Cell is not, sets the cell so that this many
	// span the natural resolution. A sky with no cell of its own gets 5.
	CellsPerBeam float64
}

func (s *Settings) validate(stations int) error {
	switch {
	case !(s.Bandwidth > 0 && s.Bandwidth/2 < s.Frequency):
		return errors.New("the frequency and the bandwidth must be positive, and the band must lie above 0 Hz")
	case s.Channels < 1:
		return errors.New("there must be at least one channel")
	case s.Integration <= 0 || s.Track < s.Integration:
		return errors.New("the integration must be positive, and no longer than the track")
	case s.Declination != nil && !(math.Abs(s.Declination.In(sky.Degree)) <= 90):
		return errors.New("the declination must lie between -90° and 90°")
	case !(min(s.Noise, s.PeakOverNoise, float64(s.Cell), s.CellsPerBeam) >= 0):
		return errors.New("noise, peak-over-noise, cell and cells-per-beam cannot be negative")
	}
	if samples := float64(s.times()) * float64(stations*(stations-1)/2) * float64(s.Channels); samples > maxSamples {
		return fmt.Errorf("that is %.3g visibilities, and the limit is %.3g; lengthen the integration or use fewer channels",
			samples, float64(maxSamples))
	}
	return nil
}

func (s *Settings) times() int { return int(s.Track / s.Integration) }

func (s *Settings) channelWidth() float64 { return float64(s.Bandwidth) / float64(s.Channels) }

func (s *Settings) frequencies() []float64 {
	freq := make([]float64, s.Channels)
	for c := range freq {
		freq[c] = float64(s.Frequency) + (float64(c)-float64(s.Channels-1)/2)*s.channelWidth()
	}
	return freq
}
