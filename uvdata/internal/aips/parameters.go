package aips

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/sky"
)

// A baseline is coded as 256·first + second, or for larger arrays as
// 2048·first + second + 65536, plus 0.01 for each subarray after the first.
const (
	NarrowBase = 256
	WideBase   = 2048
	WideOffset = 65536
)

// sum is the parameters of one name, which FITS adds up for precision.
type sum []fits.Parameter

func (s sum) value(group []byte) (total float64) {
	for i := range s {
		total += s[i].Value(group)
	}
	return total
}

// id returns a whole number, or fallback if the parameter is absent.
func (s sum) id(group []byte, fallback int) int {
	if s == nil {
		return fallback
	}
	return int(math.Round(s.value(group)))
}

type parameters struct {
	u, v, w, date                          sum // uvw in seconds
	baseline, antenna1, antenna2, subarray sum
	source, frequencySetup                 sum
	midnight                               float64 // of DATE-OBS, as a modified Julian date
}

func findParameters(stored []fits.Parameter, observed float64) (parameters, error) {
	p := parameters{midnight: math.Floor(observed)}
	named := map[string]*sum{
		"UU": &p.u, "VV": &p.v, "WW": &p.w, "DATE": &p.date, "_DATE": &p.date, "BASELINE": &p.baseline,
		"ANTENNA1": &p.antenna1, "ANTENNA2": &p.antenna2, "SUBARRAY": &p.subarray,
		"SOURCE": &p.source, "FREQSEL": &p.frequencySetup,
		// FITS-IDI's names. Its DATE is midnight, to which TIME adds.
		"TIME": &p.date, "ARRAY": &p.subarray, "SOURCE_ID": &p.source, "SOURCE ID": &p.source, "FREQID": &p.frequencySetup,
	}
	for _, parameter := range stored {
		name, projection, _ := strings.Cut(parameter.Name, "-")
		if strings.HasSuffix(projection, "NCP") {
			return p, fmt.Errorf("%w: its uvw are in the NCP projection; recompute them as SIN, as AIPS's UVFIX does", errors.ErrUnsupported)
		}
		if place := named[name]; place != nil {
			*place = append(*place, parameter)
		}
	}
	if p.antenna1 == nil || p.antenna2 == nil {
		if p.antenna1, p.antenna2 = nil, nil; p.baseline == nil {
			return p, fmt.Errorf("%w: it has no BASELINE parameter", ErrMalformed)
		}
	}
	for _, name := range []string{"UU", "VV", "WW"} {
		if *named[name] == nil {
			return p, fmt.Errorf("%w: it has no %s parameter", ErrMalformed, name)
		}
	}
	return p, nil
}

// time returns a modified Julian date. Writers store Julian dates, or days since DATE-OBS.
func (p *parameters) time(group []byte) float64 {
	const longestObservation, latest = 10_000, 5_000_000 // in days
	switch date := p.date.value(group); {
	case !(math.Abs(date) < latest):
		return p.midnight
	case date >= sky.JulianDateOfMJDZero:
		return date - sky.JulianDateOfMJDZero
	case date > longestObservation:
		return date
	default:
		return p.midnight + date
	}
}

// stations returns the numbers of a row's stations and its subarray, counted from 1.
func (p *parameters) stations(group []byte) (first, second, subarray int) {
	if p.antenna1 != nil {
		return p.antenna1.id(group, 0), p.antenna2.id(group, 0), p.subarray.id(group, 1)
	}
	coded := p.baseline.value(group)
	code := int(coded + 0.005)
	if subarray = int((coded-float64(code))*100 + 1.5); p.subarray != nil && subarray == 1 {
		subarray = p.subarray.id(group, 1)
	}
	if code >= WideOffset {
		return (code - WideOffset) / WideBase, (code - WideOffset) % WideBase, subarray
	}
	return code / NarrowBase, code % NarrowBase, subarray
}
