package uvtable

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/visage/visage/sky"
)

// role is what a column holds.
type role int

const (
	unused role = iota
	uCoordinate
	vCoordinate
	wCoordinate
	realPart
	imaginaryPart
	amplitude
	phase
	weight
	sigma
	frequency
	wavelength
	moment
	firstStation
	secondStation
	flagged
	product
	field
	roles // their number
)

// spellings gives the names of each role, in small letters and with nothing between their words.
var spellings = [roles][]string{
	uCoordinate:   {"u", "uu", "ucoord"},
	vCoordinate:   {"v", "vv", "vcoord"},
	wCoordinate:   {"w", "ww", "wcoord"},
	realPart:      {"re", "real", "rev", "vre", "vreal", "realv", "revis", "visre"},
	imaginaryPart: {"im", "imag", "imaginary", "imv", "vim", "vimag", "imagv", "imvis", "visim"},
	amplitude:     {"amp", "ampl", "amplitude", "abs", "absv", "visamp"},
	phase:         {"phase", "pha", "phs", "arg", "argv", "visphase", "visphi"},
	weight:        {"weight", "weights", "wt", "wts", "wgt", "wgts", "wght", "wei"},
	sigma: {
		"sigma", "sig", "err", "error", "rms", "noise", "std", "stddev", "uncertainty",
		"amperr", "amperror", "ampsigma", "sigmaamp", "reerr", "resigma", "sigmare",
	},
	frequency:     {"frequency", "freq", "freqs", "nu"},
	wavelength:    {"wavelength", "wle", "lambda"},
	moment:        {"time", "mjd", "jd"},
	firstStation:  {"t1", "ant1", "antenna1", "station1", "site1"},
	secondStation: {"t2", "ant2", "antenna2", "station2", "site2"},
	flagged:       {"flag", "flags", "flagged"},
	product:       {"pol", "polarization", "polarisation", "stokes", "corr"},
	field:         {"field", "fieldid", "source", "sourceid"},
}

// hands are the prefixes of the products that Stokes I is made from, as in "RRamp".
var hands = []string{"", "i", "rr", "ll", "xx", "yy"}

const degree = math.Pi / 180

// Each table of units gives their size in the unit that the comment names.
var (
	metres      = map[string]float64{"m": 1, "meter": 1, "meters": 1, "metre": 1, "metres": 1, "km": 1e3, "cm": 1e-2, "mm": 1e-3, "um": 1e-6}
	lightTravel = map[string]float64{"s": 1, "sec": 1, "seconds": 1, "ns": 1e-9, "nsec": 1e-9} // seconds
	wavelengths = map[string]float64{
		"lambda": 1, "lambdas": 1, "lam": 1, "wavelength": 1, "wavelengths": 1, "klambda": 1e3, "kilolambda": 1e3, "klam": 1e3,
		"mlambda": 1e6, "megalambda": 1e6, "glambda": 1e9, "gigalambda": 1e9,
	}
	hertz   = map[string]float64{"hz": 1, "khz": 1e3, "mhz": 1e6, "ghz": 1e9, "thz": 1e12}
	janskys = map[string]float64{"jy": 1, "jansky": 1, "mjy": 1e-3, "ujy": 1e-6}
	radians = map[string]float64{"rad": 1, "radian": 1, "radians": 1, "d": degree, "deg": degree, "degree": degree, "degrees": degree}
	days    = map[string]float64{
		"mjd": 1, "jd": 1, "d": 1, "day": 1, "days": 1, "s": 1.0 / sky.SecondsPerDay, "sec": 1.0 / sky.SecondsPerDay,
		"utc": 1.0 / 24, "h": 1.0 / 24, "hr": 1.0 / 24, "hour": 1.0 / 24, "hours": 1.0 / 24,
	}
)

func isUnit(text string) bool {
	return slices.ContainsFunc([]map[string]float64{metres, lightTravel, wavelengths, hertz, janskys, radians, days},
		func(units map[string]float64) bool { return units[text] != 0 })
}

// name is the heading of a column.
type name struct {
	text string // as written
	role role
	hand string // one of hands
	unit string // in small letters; "" if none is given
}

var (
	symbols = strings.NewReplacer("λ", "lambda", "µ", "u", "μ", "u", "°", " deg", "σ", "sigma", "ν", "nu", "|v|", "amp", "(v)", " ")
	fillers = []string{"vis", "visibility", "data", "part", "in"}
)

// words returns the runs of letters and digits in text, in small letters.
func words(text string) []string {
	all := strings.FieldsFunc(symbols.Replace(strings.ToLower(text)), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return slices.DeleteFunc(all, func(word string) bool { return slices.Contains(fillers, word) })
}

// parseName reads headings such as "u", "U (lambda)", "Re(V)[Jy]", "freq_GHz" and "RRamp".
func parseName(text string) name {
	label, bracketed := text, ""
	if i := strings.IndexAny(text, "(["); i >= 0 {
		label, bracketed = text[:i], text[i:]
	}
	parts := words(label)
	for n := min(len(parts), 3); n > 0; n-- {
		stem, suffix := strings.Join(parts[:n], ""), strings.Join(parts[n:], "")
		if found, ok := stems[stem]; ok && (suffix == "" || isUnit(suffix)) {
			if days[stem] != 0 {
				return name{text, found.role, found.hand, stem}
			}
			return name{text, found.role, found.hand, suffix + strings.Join(words(bracketed), "")}
		}
	}
	return name{text: text}
}

// stems holds every spelling of every role, with each prefix that it may have.
var stems = func() map[string]name {
	all := map[string]name{}
	for _, hand := range slices.Backward(hands) {
		for r := range roles {
			for _, spelling := range spellings[r] {
				if hand == "" || r.measured() {
					all[hand+spelling] = name{role: r, hand: strings.TrimPrefix(hand, "i")}
				}
			}
		}
	}
	return all
}()

// measured reports whether each product has a column of its own for the role.
func (r role) measured() bool { return r >= realPart && r <= sigma }

// heading matches a word, and the brackets that follow it even after a space.
var heading = regexp.MustCompile(`"[^"]*"|[^\s,;"(\[]+(?:\s*(?:\([^)]*\)|\[[^\]]*\]))*`)
