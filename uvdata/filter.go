package uvdata

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// filter is the part of a selection that looks at each row. It serves all the inputs in turn.
type filter struct {
	periods []period
	rules   []baselineRule
	keeps   bool // some rule keeps baselines, so the others are dropped
	lengths []lengthRange

	stations map[string]bool // the names in all inputs so far
}

// baselineRule picks the baselines from a station that one of the first
// patterns names to a station that one of the second names.
type baselineRule struct {
	ends [2][]string
	drop bool
}

// lengthRange bounds √(u²+v²), in metres or wavelengths.
type lengthRange struct {
	low, high float64
	metres    bool
}

// splitList returns the items of a list, or none for "" and "all".
func splitList(text string) (items []string) {
	for item := range strings.SplitSeq(strings.ReplaceAll(text, ";", ","), ",") {
		if item = strings.TrimSpace(item); item != "" && !strings.EqualFold(item, "all") {
			items = append(items, item)
		}
	}
	return items
}

// filter returns nil if the selection takes every row.
func (s Selection) filter() (f *filter, err error) {
	f = &filter{stations: map[string]bool{}}
	if f.periods, err = parsePeriods(s.Time); err != nil {
		return nil, err
	}
	for _, item := range splitList(s.UVRange) {
		lengths, err := parseLengths(item)
		if err != nil {
			return nil, err
		}
		f.lengths = append(f.lengths, lengths)
	}
	if err := f.parseStations(s.Stations); err != nil || len(f.periods)+len(f.rules)+len(f.lengths) == 0 {
		return nil, err
	}
	return f, nil
}

var (
	lengthDash  = regexp.MustCompile(`([^e\s])\s*-`)
	lengthText  = regexp.MustCompile(`^((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*(?:(k?m)|([kmg]?)(lambda|λ|l|wavelengths))?$`)
	lengthScale = map[string]float64{"": 1, "k": 1e3, "m": 1e6, "g": 1e9}
)

func parseLengths(text string) (lengthRange, error) {
	from, to, isRange := splitRange(lengthDash.ReplaceAllString(strings.ToLower(text), "$1~"))
	ends := [2][]string{lengthText.FindStringSubmatch(from), lengthText.FindStringSubmatch(to)}
	bad := fmt.Errorf("cannot read %q as a uv range; write it with a unit, like 10~500klambda, >0.1Glambda or <2km", text)
	if !isRange || ends[0] == nil && from != "" || ends[1] == nil && to != "" || from+to == "" {
		return lengthRange{}, bad
	}
	values, metres := [2]float64{0, math.Inf(1)}, map[bool]bool{}
	for i, end := range ends {
		if end == nil {
			continue
		}
		unit := end
		if unit[2]+unit[4] == "" {
			unit = ends[1-i]
		}
		if unit == nil || unit[2]+unit[4] == "" {
			return lengthRange{}, bad
		}
		values[i], _ = strconv.ParseFloat(end[1], 64)
		values[i] *= lengthScale[strings.TrimSuffix(unit[2], "m")+unit[3]]
		metres[unit[2] != ""] = true
	}
	if len(metres) > 1 || !(values[0] <= values[1]) {
		return lengthRange{}, fmt.Errorf("the uv range %q must have the shorter end first, and both in metres or both in wavelengths", text)
	}
	return lengthRange{values[0], values[1], metres[true]}, nil
}

func (f *filter) parseStations(text string) error {
	var among []string
	for _, item := range splitList(strings.ToLower(text)) {
		names := strings.TrimLeft(item, "!^- ")
		first, second, pair := strings.Cut(names, "&")
		first, second = strings.TrimSpace(first), strings.TrimSpace(second)
		switch drop := names != item; {
		case first == "" || pair && second == "":
			return fmt.Errorf("cannot read %q as stations; write them like AA,AP,LM or AA&LM or AA&* or -AA", item)
		case pair:
			f.rules, f.keeps = append(f.rules, baselineRule{[2][]string{{first}, {second}}, drop}), f.keeps || !drop
		case drop:
			f.rules = append(f.rules, baselineRule{[2][]string{{first}, {"*"}}, true})
		default:
			among = append(among, first)
		}
	}
	if len(among) == 1 && !strings.ContainsAny(among[0], "*?[") {
		return fmt.Errorf("one station makes no baseline; list several, or write %s&* for all baselines to it", among[0])
	}
	if among != nil {
		f.rules, f.keeps = append(f.rules, baselineRule{ends: [2][]string{among, among}}), true
	}
	return nil
}

func names(pattern, station string) bool {
	matches, _ := path.Match(pattern, strings.ToLower(station)) // a broken pattern can still be a name
	return matches || strings.EqualFold(pattern, station)
}

// meet notes the stations of an input, for unknownStation.
func (f *filter) meet(header *Header, tables []table) {
	if f.rules == nil {
		return
	}
	present := map[int32]bool{}
	for i := range header.Stations {
		present[int32(i)] = true
	}
	for _, t := range tables {
		for _, row := range t.rows {
			if int(max(row.Station1, row.Station2)) >= len(header.Stations) {
				present[row.Station1], present[row.Station2] = true, true
			}
		}
	}
	for index := range present {
		f.stations[header.stationName(index)] = true
	}
}

// unknownStation fails if a pattern names no station of any input.
func (f *filter) unknownStation() error {
	if f == nil {
		return nil
	}
	known := slices.Sorted(maps.Keys(f.stations))
	for _, rule := range f.rules {
		for _, pattern := range slices.Concat(rule.ends[:]...) {
			if !slices.ContainsFunc(known, func(station string) bool { return names(pattern, station) }) {
				return fmt.Errorf("there is no station %q; choose among %s", pattern, strings.Join(known, ", "))
			}
		}
	}
	return nil
}

func (f *filter) keepsBaseline(first, second string) bool {
	kept := !f.keeps
	for _, rule := range f.rules {
		at := func(end int, station string) bool {
			return slices.ContainsFunc(rule.ends[end], func(pattern string) bool { return names(pattern, station) })
		}
		if at(0, first) && at(1, second) || at(0, second) && at(1, first) {
			if kept = true; rule.drop {
				return false
			}
		}
	}
	return kept
}

func (f *filter) keepsLength(metres, frequency float64) bool {
	return f.lengths == nil || slices.ContainsFunc(f.lengths, func(r lengthRange) bool {
		length := metres
		if !r.metres {
			length *= frequency / SpeedOfLight
		}
		return length >= r.low && length <= r.high
	})
}

var errNoTimes = errors.New("its rows have no times")

// sieve applies a filter to the rows of one file, for one worker.
type sieve struct {
	*filter
	header    *Header
	baselines map[[2]int32]bool // the verdicts so far
	untimed   bool              // a row had no time to select by
}

func (s *sieve) keepsRow(row *Row) bool {
	s.untimed = s.untimed || s.periods != nil && row.Time == 0
	if s.periods != nil && !slices.ContainsFunc(s.periods, func(p period) bool { return p.holds(row.Time) }) {
		return false
	}
	if s.rules == nil {
		return true
	}
	pair := [2]int32{row.Station1, row.Station2}
	kept, known := s.baselines[pair]
	if !known {
		kept = s.keepsBaseline(s.header.stationName(pair[0]), s.header.stationName(pair[1]))
		s.baselines[pair] = kept
	}
	return kept
}

// sift zeroes the weights of a row's samples that are not selected, in each
// hand, and returns their number.
func (s *sieve) sift(row *Row, freq []float64, weight, weight2 []float32) (removed int) {
	if !s.keepsRow(row) {
		return len(freq)
	}
	length := math.Hypot(row.U, row.V)
	for c, frequency := range freq {
		if !s.keepsLength(length, frequency) {
			weight[c], weight2[c] = 0, 0
			removed++
		}
	}
	return removed
}
