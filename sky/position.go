package sky

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

const sexagesimalSeconds = `(\d{1,2}(?:\.\d*)?)`

// Each has a sign, whole units, the mark after them, minutes and seconds.
var sexagesimalForms = []*regexp.Regexp{
	regexp.MustCompile(`^([-+]?)(\d{1,3})([hd°: ])\s*(\d{1,2})(?:[m'′: ]\s*(?:` + sexagesimalSeconds + `(?:s|"|″|'')?)?)?$`),
	regexp.MustCompile(`^([-+]?)(\d{1,3})(\.)(\d{1,2})\.` + sexagesimalSeconds + `$`), // CASA's degrees
}

// ParseCoordinate reads one coordinate: 12h30m49.4s, 12d23m28s, CASA's
// 12.23.28.0, a number with a unit, or a bare number of degrees. 12:30:49.4 and
// 12 30 49.4 count in the given unit, which for a right ascension is 15 degrees.
func ParseCoordinate(text string, colonUnit Angle) (Angle, error) {
	plain := strings.ToLower(strings.TrimSpace(strings.ReplaceAll(text, "−", "-")))
	for _, form := range sexagesimalForms {
		match := form.FindStringSubmatch(plain)
		if match == nil {
			continue
		}
		whole, _ := strconv.ParseFloat(match[2], 64)
		minutes, _ := strconv.ParseFloat(match[4], 64)
		seconds, _ := strconv.ParseFloat(match[5], 64)
		if minutes >= 60 || seconds > 60 { // some programs round 59.9999 up without a carry
			break
		}
		unit := map[string]Angle{"h": 15 * Degree, ":": colonUnit, " ": colonUnit, "d": Degree, "°": Degree, ".": Degree}[match[3]]
		if match[1] == "-" {
			unit = -unit
		}
		return Angle(whole+minutes/60+seconds/3600) * unit, nil
	}
	for _, spelling := range []string{plain, plain + "deg", plain + "eg"} {
		if angle, err := ParseAngle(spelling); err == nil {
			return angle, nil
		}
	}
	return 0, fmt.Errorf("%q is not a coordinate such as 12h30m49.4s, +12:23:28 or 187.7deg", text)
}

// NamedFrame returns the origin of a frame: ICRS, J2000 or FK5, B1950 or FK4, or galactic.
func NamedFrame(name string) (origin Direction, ok bool) {
	switch strings.ToUpper(name) {
	case "ICRS":
		return Direction{Frame: "ICRS", Equinox: 2000}, true
	case "J2000", "FK5":
		return Direction{Frame: "FK5", Equinox: 2000}, true
	case "B1950", "FK4":
		return Direction{Frame: "FK4", Equinox: 1950}, true
	case Galactic:
		return Direction{Frame: Galactic}, true
	}
	return Direction{}, false
}

// ParseDirection reads "RA,DEC" or "RA DEC", each as ParseCoordinate does, with
// ICRS, J2000 or B1950 before or after them. The frame is ICRS if none is named.
func ParseDirection(text string) (d Direction, err error) {
	d, _ = NamedFrame("ICRS")
	var words []string
	for word := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
		if frame, ok := NamedFrame(word); ok && frame.Frame != Galactic {
			d = frame
		} else {
			words = append(words, word)
		}
	}
	if len(words) != 2 && len(words) != 6 {
		return d, fmt.Errorf("%q is not RA,DEC, such as 12h30m49.42s,+12d23m28.0s or 187.7059deg,12.3911deg", text)
	}
	if d.RA, err = ParseCoordinate(strings.Join(words[:len(words)/2], " "), 15*Degree); err != nil {
		return d, err
	}
	if d.Dec, err = ParseCoordinate(strings.Join(words[len(words)/2:], " "), Degree); err != nil {
		return d, err
	}
	if math.Abs(d.Dec.In(Degree)) > 90 || math.Abs(d.RA.In(Degree)) > 360 {
		return d, fmt.Errorf("%q is not on the sky: RA goes to 24h or 360deg, and Dec to ±90deg", text)
	}
	return d, nil
}
