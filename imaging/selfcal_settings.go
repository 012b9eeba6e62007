package imaging

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/visage/visage/uvdata"
)

// mostGainError keeps an amplitude within a factor of 55.
const mostGainError = 1

func (s Settings) checkCalibration() error {
	switch {
	case s.AverageTime < 0 || s.SolutionInterval < 0:
		return errors.New("average-time and solint must be above 0")
	case !(s.NoiseFloor >= 0 && s.NoiseFloor < 1):
		return fmt.Errorf("noise-floor is %g, but must be a fraction from 0 to below 1, such as 0.02", s.NoiseFloor)
	case s.CompactFlux < 0:
		return errors.New("compact-flux must be above 0")
	case s.SolutionInterval > 0 && !s.Selfcal:
		return errors.New("solint is the solution interval of self-calibration: give --selfcal too")
	case s.Selfcal && (s.IsCube() || s.dividesBand() || s.JoinChannels):
		return errors.New("selfcal works on one image of Stokes I: run it without stokes and channels-out, and then make the planes of its calibrated.uvfits, which holds Stokes I alone")
	case s.Selfcal && s.Taper != Taper{}:
		return errors.New("selfcal needs a model of every baseline, and a taper gives up the long ones: run it without, and then image its calibrated.uvfits with the taper")
	}
	_, _, err := s.gainErrors(nil)
	return err
}

// gainErrors returns Settings.GainError by station, and the names that no station has.
func (s Settings) gainErrors(stations []uvdata.Station) (fractions []float64, unknown []string, err error) {
	general, named := 0.0, map[string]float64{}
	for _, entry := range s.GainError {
		name, number := "", entry
		if i := strings.LastIndexAny(entry, "=:"); i >= 0 {
			name, number = strings.ToUpper(strings.TrimSpace(entry[:i])), entry[i+1:]
		}
		number, percent := strings.CutSuffix(strings.TrimSpace(number), "%")
		fraction, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
		if percent {
			fraction /= 100
		}
		if err != nil || !(fraction >= 0 && fraction <= mostGainError) {
			return nil, nil, fmt.Errorf("gain-error has %q, but takes fractions from 0 to %d, for all stations or for one, as in 0.1,LM=0.5", entry, mostGainError)
		}
		if name == "" {
			general = fraction
		} else {
			named[name], unknown = fraction, append(unknown, name)
		}
	}
	for _, station := range stations {
		name := strings.ToUpper(station.Name)
		fraction, ok := named[name]
		if !ok {
			fraction = general
		}
		fractions, unknown = append(fractions, fraction), slices.DeleteFunc(unknown, func(other string) bool { return other == name })
	}
	if len(unknown) < len(named) { // a preset gives each of a station's spellings
		unknown = nil
	}
	return fractions, unknown, nil
}
