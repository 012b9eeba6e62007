package uvdata

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// ErrSeveralFields marks a file with several fields, of which none was selected.
var ErrSeveralFields = errors.New("it holds several fields")

// Selection picks part of a file. The zero value picks all of a file with one field.
//
// Windows and Channels are lists such as "0,2,5-7", counted from 0 as in CASA.
// A range includes both ends, and may be written 5~7. "" and "all" pick everything.
type Selection struct {
	Options
	Field    string // ID as the file numbers it, or name in any letter case
	Windows  string
	Channels string // within each window
	// Time is a list of ranges of UTC, such as "2017-04-11T02:00~03:30". A range
	// with no date holds on every day.
	Time string
	// Stations keeps the baselines among "AA,AP,LM", the baseline "AA&LM", or all
	// to one station, "AA&*". An item that starts with - or ! is left out instead.
	Stations string
	UVRange  string // a list of ranges of √(u²+v²), such as "10~500klambda" or "<2km"
}

// pickField returns the index of the selected field, among those that have rows.
func (s Selection) pickField(layout *Layout) (int, error) {
	var present []int
	for _, span := range layout.Spans {
		present = append(present, span.Field)
	}
	slices.Sort(present)
	if present = slices.Compact(present); len(present) == 0 {
		return 0, fmt.Errorf("%w: it has no rows", ErrNoData)
	}
	wanted := strings.TrimSpace(s.Field)
	matching := func(matches func(Field) bool) []int {
		return slices.DeleteFunc(slices.Clone(present), func(f int) bool { return !matches(layout.Fields[f]) })
	}
	picked := matching(func(f Field) bool { return wanted == "" || wanted == strconv.Itoa(f.ID) })
	if len(picked) == 0 {
		picked = matching(func(f Field) bool { return strings.EqualFold(wanted, f.Name) })
	}
	switch {
	case len(picked) == 1:
		return picked[0], nil
	case len(picked) == 0:
		return 0, fmt.Errorf("it has no field %q; choose with --field among %s", wanted, listFields(layout, present))
	case wanted != "":
		return 0, fmt.Errorf("%w named %q; choose an ID with --field: %s", ErrSeveralFields, wanted, listFields(layout, picked))
	}
	return 0, fmt.Errorf("%w; choose one with --field: %s", ErrSeveralFields, listFields(layout, picked))
}

func listFields(layout *Layout, fields []int) string {
	const most = 20
	var names []string
	for _, f := range fields[:min(most, len(fields))] {
		names = append(names, fmt.Sprintf("%d (%s)", layout.Fields[f].ID, layout.Fields[f].Name))
	}
	if len(fields) > most {
		names = append(names, fmt.Sprintf("and %d more that visage info lists", len(fields)-most))
	}
	return strings.Join(names, ", ")
}

var listItem = regexp.MustCompile(`^\s*(\d{1,9})\s*(?:[-~]\s*(\d{1,9})\s*)?$`)

// pick returns, in rising order, the indices below count that a list names.
func pick(list string, count int, what string) ([]int, error) {
	if list = strings.TrimSpace(list); list == "" || strings.EqualFold(list, "all") {
		return indices(count, func(int) bool { return true }), nil
	}
	picked := make([]bool, count)
	for item := range strings.SplitSeq(strings.ReplaceAll(list, ";", ","), ",") {
		match := listItem.FindStringSubmatch(item)
		if match == nil {
			return nil, fmt.Errorf("cannot read %q as a list of %ss; write it like 0,2,5-7", list, what)
		}
		first, _ := strconv.Atoi(match[1])
		last, err := strconv.Atoi(match[2])
		if err != nil {
			last = first
		}
		if first, last = min(first, last), max(first, last); last >= count {
			return nil, fmt.Errorf("it has no %s %d; they are numbered from 0 to %d", what, last, count-1)
		}
		for i := first; i <= last; i++ {
			picked[i] = true
		}
	}
	return indices(count, func(i int) bool { return picked[i] }), nil
}

func indices(count int, keep func(int) bool) (kept []int) {
	for i := range count {
		if keep(i) {
			kept = append(kept, i)
		}
	}
	return kept
}

// cut is the selected part of one window of one setup.
type cut struct {
	position int // in the setup
	window   int // in the header
	channels []int
	freq     []float64
	hands    []int
}

// cuts returns what is selected of each setup. One without parallel hands has nothing.
func (s Selection) cuts(layout *Layout) ([][]cut, error) {
	windows, err := pick(s.Windows, len(layout.Windows), "spectral window")
	if err != nil {
		return nil, err
	}
	widest := 0
	for _, w := range windows {
		widest = max(widest, len(layout.Windows[w].Freq))
	}
	channels, err := pick(s.Channels, widest, "channel")
	if err != nil {
		return nil, err
	}
	cuts := make([][]cut, len(layout.Setups))
	for i, setup := range layout.Setups {
		hands := parallelHands(setup.Products)
		for position, w := range setup.Windows {
			count, _ := slices.BinarySearch(channels, len(layout.Windows[w].Freq))
			if _, picked := slices.BinarySearch(windows, w); !picked || hands == nil || count == 0 {
				continue
			}
			freq := make([]float64, count)
			for c := range freq {
				if freq[c] = layout.Windows[w].Freq[channels[c]]; setup.Offsets != nil {
					freq[c] += setup.Offsets[position]
				}
			}
			cuts[i] = append(cuts[i], cut{position, w, channels[:count], freq, hands})
		}
	}
	return cuts, nil
}
