package uvtable

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/visage/visage/uvdata"
)

// facts are what the comments say, as in "SRC:M87 FREQ:227.07GHz", by the keys of factNames.
type facts map[string]fact

type fact struct{ value, unit string }

var factNames = map[string]string{
	"src": "source", "source": "source", "object": "source", "telescope": "telescope", "ra": "ra", "dec": "dec",
	"frame": "frame", "equinox": "equinox", "epoch": "epoch", "mjd": "mjd", "date": "date", "bw": "bandwidth", "bandwidth": "bandwidth",
	"freq": "frequency", "frequency": "frequency", "rf": "frequency", "nu": "frequency",
	"wavelength": "wavelength", "wle": "wavelength", "lambda": "wavelength",
}

var (
	factKey  = regexp.MustCompile(`(?i)\b(?:(?:observing|mean|central) )?([a-z]+) *(?:[(\[]([^)\]]*)[)\]])? *[:=]`)
	quantity = regexp.MustCompile(`^([-+]?\d+(?:[.,]\d*)?(?:[eEdD][-+]?\d+)?)\s*\[?([a-zA-Zµμ]*)`)
	// An epoch is an equinox only if it is one of these; any other is when the data were taken.
	standardEpoch = regexp.MustCompile(`(?i)^[BJ]?(1950|2000)(\.0*)?$`)
)

const padding = separators + "#%!/\""

// parseFacts returns the facts in a line that starts with one. Others are prose.
func parseFacts(line string) facts {
	line = strings.Trim(line, padding)
	found, keys := facts{}, factKey.FindAllStringSubmatchIndex(line, -1)
	if len(keys) == 0 || keys[0][0] > 0 {
		return nil
	}
	for i, key := range keys {
		end := len(line)
		if i+1 < len(keys) {
			end = keys[i+1][0]
		}
		name, unit := factNames[strings.ToLower(line[key[2]:key[3]])], ""
		if key[4] >= 0 {
			unit = strings.ToLower(strings.TrimSpace(line[key[4]:key[5]]))
		}
		if name == "date" && unit == "mjd" {
			name, unit = "mjd", ""
		}
		value := strings.Trim(line[key[1]:end], padding)
		if name != "" && name != "date" && (name != "epoch" || standardEpoch.MatchString(value)) {
			found[name] = fact{value, unit}
		}
	}
	return found
}

// number returns a fact in the unit of a table, or 0 if it is absent or in none of them.
func (f fact) number(units map[string]float64) float64 {
	match := quantity.FindStringSubmatch(f.value)
	if match == nil {
		return 0
	}
	value, _ := parseNumber([]byte(match[1]))
	if units != nil {
		value *= units[symbols.Replace(strings.ToLower(cmp.Or(f.unit, match[2])))]
	}
	if !(value > 0) || math.IsInf(value, 0) {
		return 0
	}
	return value
}

// frequency is in Hz, or 0.
func (f facts) frequency() float64 {
	if length := f["wavelength"].number(metres); length > 0 {
		return cmp.Or(f["frequency"].number(hertz), uvdata.SpeedOfLight/length)
	}
	return f["frequency"].number(hertz)
}

// disputesFrequency reports whether two sets of facts differ in the frequency, or in the wavelength.
func (f facts) disputesFrequency(other facts) bool {
	differ := func(name string, units map[string]float64) bool {
		a, b := f[name].number(units), other[name].number(units)
		return a > 0 && b > 0 && math.Abs(a/b-1) > 1e-3
	}
	return differ("frequency", hertz) || differ("wavelength", metres)
}

// parseSite reads a line of eht-imaging's list of stations: a name, then x, y and z in metres.
func parseSite(line string) (station uvdata.Station, ok bool) {
	cells := strings.Fields(strings.TrimLeft(line, padding))
	if len(cells) < 4 {
		return station, false
	}
	station.Name = cells[0]
	for i := range station.Position {
		value, err := strconv.ParseFloat(cells[1+i], 64)
		if station.Position[i] = value; err != nil || !(math.Abs(value) < 1e12) {
			return station, false
		}
	}
	return station, true
}
