package sky

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// unit is one way to write a quantity. Its first name is the one printed.
type unit struct {
	size  float64
	names []string
}

// quantity is a kind of number with a unit.
type quantity struct {
	example string
	printed []unit // from largest to smallest
	others  []unit // read, but never printed
}

var (
	angles = quantity{
		example: "0.35arcsec (deg, arcmin, arcsec, mas, uas or rad)",
		printed: []unit{
			{float64(Degree), []string{"deg", "degree", "degrees", "°"}},
			{float64(Arcmin), []string{"arcmin", "amin", "'", "′"}},
			{float64(Arcsec), []string{"arcsec", "asec", `"`, "''", "″"}},
			{float64(Milliarcsec), []string{"mas", "masec", "milliarcsec", "marcsec"}},
			{float64(Microarcsec), []string{"uas", "µas", "muas", "microarcsec", "uarcsec"}},
		},
		others: []unit{{1, []string{"rad"}}},
	}
	fluxes = quantity{
		example: "1.5mJy (Jy, mJy, uJy or nJy)",
		printed: []unit{{1, []string{"Jy"}}, {1e-3, []string{"mJy"}}, {1e-6, []string{"uJy", "µJy", "muJy"}}, {1e-9, []string{"nJy"}}},
		others:  []unit{{1e3, []string{"kJy"}}},
	}
	frequencies = quantity{
		example: "1.4GHz (GHz, MHz, kHz or Hz)",
		printed: []unit{{1e9, []string{"GHz"}}, {1e6, []string{"MHz"}}, {1e3, []string{"kHz"}}, {1, []string{"Hz"}}},
		others:  []unit{{1e12, []string{"THz"}}},
	}

	numberAndUnit = regexp.MustCompile(`^\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(.*?)\s*$`)
)

// Significant digits: for reading by eye, and for text that is read back.
const (
	shortDigits = 4
	fullDigits  = 14
)

// parse reads a number and its unit, in any letter case. Only zero may go
// without a unit, since programs disagree on what a bare number means.
func (q quantity) parse(text string) (float64, error) {
	if match := numberAndUnit.FindStringSubmatch(strings.ReplaceAll(text, "−", "-")); match != nil {
		number, err := strconv.ParseFloat(match[1], 64)
		if err == nil && number == 0 && match[2] == "" {
			return 0, nil
		}
		named := func(name string) bool { return strings.EqualFold(name, match[2]) }
		for _, u := range slices.Concat(q.printed, q.others) {
			if slices.ContainsFunc(u.names, named) && !math.IsInf(number*u.size, 0) {
				return number * u.size, nil
			}
		}
	}
	return 0, fmt.Errorf("%q is not a number with a unit, such as %s", text, q.example)
}

// unitFor picks the largest unit in which value is at least 1.
func (q quantity) unitFor(value float64) unit {
	for _, u := range q.printed {
		if value == 0 || math.Abs(value) >= u.size*(1-1e-9) {
			return u
		}
	}
	return q.printed[len(q.printed)-1]
}

func (u unit) format(value float64, digits int, space string) string {
	return strconv.FormatFloat(value/u.size, 'g', digits, 64) + space + u.names[0]
}

// ParseAngle reads an angle such as "0.35arcsec", "2 uas" or "1.5deg".
func ParseAngle(text string) (Angle, error) {
	value, err := angles.parse(text)
	return Angle(value), err
}

// unit follows astronomers, who say 0.35 arcsec and 45 arcsec but 50 mas.
func (a Angle) unit() unit {
	if size := math.Abs(a.In(Arcsec)); size >= 0.1-1e-9 && size < 120 {
		return angles.unitFor(float64(Arcsec))
	} else if size >= 1e-4-1e-12 && size < 0.1 {
		return angles.unitFor(float64(Milliarcsec))
	}
	return angles.unitFor(float64(a))
}

// Unit returns the unit that suits an angle of this size, and its name.
func (a Angle) Unit() (Angle, string) {
	u := a.unit()
	return Angle(u.size), u.names[0]
}

// String gives the angle to four digits, such as "0.35 arcsec".
func (a Angle) String() string { return a.unit().format(float64(a), shortDigits, " ") }

// MarshalText gives the angle in full, as ParseAngle reads it.
func (a Angle) MarshalText() ([]byte, error) {
	return []byte(a.unit().format(float64(a), fullDigits, "")), nil
}

// UnmarshalText is ParseAngle.
func (a *Angle) UnmarshalText(text []byte) (err error) {
	*a, err = ParseAngle(string(text))
	return err
}

// Flux is a flux density in jansky.
type Flux float64

// ParseFlux reads a flux density such as "1.5mJy". It allows "/beam" after the unit.
func ParseFlux(text string) (Flux, error) {
	if strings.Contains(text, "MJy") {
		return 0, fmt.Errorf("%q could be megajansky or millijansky: write mJy or Jy", text)
	}
	if before, after, _ := strings.Cut(text, "/"); strings.EqualFold(strings.TrimSpace(after), "beam") {
		text = before
	}
	value, err := fluxes.parse(text)
	return Flux(value), err
}

// Unit returns the unit that suits a flux of this size, and its name.
func (f Flux) Unit() (Flux, string) {
	u := fluxes.unitFor(float64(f))
	return Flux(u.size), u.names[0]
}

// String gives the flux to four digits, such as "1.5 mJy".
func (f Flux) String() string {
	return fluxes.unitFor(float64(f)).format(float64(f), shortDigits, " ")
}

// MarshalText gives the flux in full, as ParseFlux reads it.
func (f Flux) MarshalText() ([]byte, error) {
	return []byte(fluxes.unitFor(float64(f)).format(float64(f), fullDigits, "")), nil
}

// UnmarshalText is ParseFlux.
func (f *Flux) UnmarshalText(text []byte) (err error) {
	*f, err = ParseFlux(string(text))
	return err
}

// Frequency is a frequency in hertz.
type Frequency float64

// ParseFrequency reads a frequency such as "1.4GHz".
func ParseFrequency(text string) (Frequency, error) {
	value, err := frequencies.parse(text)
	return Frequency(value), err
}

// String gives the frequency to six digits, such as "1.42041 GHz".
func (f Frequency) String() string {
	return frequencies.unitFor(float64(f)).format(float64(f), 6, " ")
}

// MarshalText gives the frequency in full, as ParseFrequency reads it.
func (f Frequency) MarshalText() ([]byte, error) {
	return []byte(frequencies.unitFor(float64(f)).format(float64(f), fullDigits, "")), nil
}

// UnmarshalText is ParseFrequency.
func (f *Frequency) UnmarshalText(text []byte) (err error) {
	*f, err = ParseFrequency(string(text))
	return err
}
