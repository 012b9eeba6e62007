package uvdata

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/visage/visage/primarybeam"
)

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

	// Mosaic lets several fields, in one file or more, be read as one set if their
	// primary beams meet. Field may then be a list, such as "3-25" or "NGC4038*".
	Mosaic bool
	// Shift moves the phase centre: to "RA,DEC", in the data's frame unless it
	// names another, or by "EAST,NORTH" in arcminutes or a smaller unit.
	Shift string
	// PrimaryBeam, unless empty, is the dish of every station.
	PrimaryBeam primarybeam.Dish

	// Stokes, if Q, U or V, is read in the place of Stokes I.
	Stokes Product
	// Between narrows Channels by frequency.
	Between   FrequencyRange
	Continuum Continuum
	// Frame, unless empty, is the frame of rest to take the frequencies to, such as
	// sky.LSRK. Channels are then numbered as they lay at the start of the file.
	Frame string

	Memory Memory
}

var listItem = regexp.MustCompile(`^\s*(\d{1,9})\s*(?:[-~]\s*(\d{1,9})\s*)?$`)

// parseRange reads "5", "5-7" or "5~7".
func parseRange(item string) (first, last int, ok bool) {
	match := listItem.FindStringSubmatch(item)
	if match == nil {
		return 0, 0, false
	}
	first, _ = strconv.Atoi(match[1])
	last, err := strconv.Atoi(match[2])
	if err != nil {
		last = first
	}
	return min(first, last), max(first, last), true
}

// pick returns, in rising order, the indices below count that a list names.
func pick(list string, count int, what string) ([]int, error) {
	if list = strings.TrimSpace(list); list == "" || strings.EqualFold(list, "all") {
		return indices(count, func(int) bool { return true }), nil
	}
	picked := make([]bool, count)
	for item := range strings.SplitSeq(strings.ReplaceAll(list, ";", ","), ",") {
		first, last, ok := parseRange(item)
		if !ok {
			return nil, fmt.Errorf("cannot read %q as a list of %ss; write it like 0,2,5-7", list, what)
		}
		if last >= count {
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
