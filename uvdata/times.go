package uvdata

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/visage/visage/sky"
)

// timeSlack, in days, lets a time copied from a listing to a tenth of a second pick its row.
const timeSlack = 0.05 / sky.SecondsPerDay

// period is a range of modified Julian dates or, if daily, of times on any day.
type period struct {
	from, to float64
	daily    bool
}

func (p period) holds(mjd float64) bool {
	if p.daily {
		since := mjd - p.from + timeSlack
		return since-math.Floor(since) <= p.to-p.from+2*timeSlack
	}
	return mjd >= p.from-timeSlack && mjd <= p.to+timeSlack
}

var (
	rangeMark  = regexp.MustCompile(`\s*(?:~|\.\.|–|\sto\s|\s-\s)\s*`)
	clockDash  = regexp.MustCompile(`(:\d\d(?:\.\d+)?)-(\d{1,2}:|\d{4}[-/])`)
	zonedClock = regexp.MustCompile(`t[\d:.]+[-+]\d\d:?\d\d$`)
	monthComma = regexp.MustCompile(`\b([a-z]{3,9} \d{1,2}), (\d{4})\b`)
	clockAtEnd = regexp.MustCompile(`(?:^|[t/_\s]\s*)(\d{1,2}):(\d\d)(?::(\d\d(?:\.\d+)?))?\s*(?:z|utc?)?$`)
	julianDate = regexp.MustCompile(`^(?:mjd\s*)?(\d{5}(?:\.\d+)?)$`)
	dateMarks  = strings.NewReplacer("-", " ", "/", " ", ".", " ")
)

// Day and month as numbers before the year are left out: countries disagree on their order.
var dateLayouts = []string{"2006 1 2", "20060102", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2006 Jan 2", "2006Jan2", "2Jan2006"}

// parsePeriods reads a list of ranges of UTC.
func parsePeriods(text string) (periods []period, err error) {
	for _, item := range splitList(monthComma.ReplaceAllString(strings.ToLower(text), "$1 $2")) {
		if zonedClock.MatchString(item) {
			return nil, fmt.Errorf("%q seems to end in a time zone; give times in UTC, and join a range's ends with ~", item)
		}
		p, err := parsePeriod(clockDash.ReplaceAllString(item, "$1~$2"))
		if err != nil {
			return nil, err
		}
		periods = append(periods, p)
	}
	return periods, nil
}

// splitRange returns the ends of "A~B", ">A", "<B", "A~" or "~B". An open end
// is empty. Text that is no range is both ends.
func splitRange(text string) (from, to string, isRange bool) {
	if rest, ok := strings.CutPrefix(text, ">"); ok {
		return strings.TrimLeft(rest, "= "), "", true
	} else if rest, ok := strings.CutPrefix(text, "<"); ok {
		return "", strings.TrimLeft(rest, "= "), true
	} else if ends := rangeMark.Split(text, 2); len(ends) == 2 {
		return ends[0], ends[1], true
	}
	return text, text, false
}

func parsePeriod(text string) (period, error) {
	first, last, isRange := splitRange(text)
	from, err := parseMoment(first)
	if err != nil {
		return period{}, err
	}
	to, err := parseMoment(last)
	if err != nil {
		return period{}, err
	}
	p := period{from.day + from.clock, to.day + to.clock, from.day == 0 && to.day == 0}
	if to.wholeDay && !strings.HasPrefix(text, "<") || !isRange {
		p.to += to.precision - 2*timeSlack
	}
	if to.wholeDay && strings.HasPrefix(text, "<") {
		p.to -= 2 * timeSlack
	}
	switch {
	case first == "" && last == "":
		return p, fmt.Errorf("the time range %q has no ends", text)
	case first != "" && from.day == 0 && to.day != 0:
		return p, fmt.Errorf("the time range %q has a date only at its end; give its start one too", text)
	case last == "" && p.daily:
		p.to = 1 - 2*timeSlack
	case last == "":
		p.to = math.Inf(1)
	case to.day == 0:
		if p.to += from.day; p.to < p.from { // past midnight
			p.to++
		}
	case p.to < p.from:
		return p, fmt.Errorf("the time range %q ends before it starts", text)
	}
	return p, nil
}

// moment is a typed time, in days. Its day is zero if it has no date.
type moment struct {
	day, clock, precision float64
	wholeDay              bool
}

func parseMoment(text string) (moment, error) {
	m, date := moment{precision: 1, wholeDay: text != ""}, text
	bad := fmt.Errorf("cannot read %q as a time; write it like 2017-04-11T02:30:00, 11 Apr 2017, 02:30 or MJD 57854.1", text)
	if match := julianDate.FindStringSubmatch(text); match != nil {
		m.day, _ = strconv.ParseFloat(match[1], 64)
		if m.wholeDay = !strings.Contains(match[1], "."); !m.wholeDay {
			m.precision = 1.0 / sky.SecondsPerDay
		}
		return m, nil
	}
	if match := clockAtEnd.FindStringSubmatch(text); match != nil {
		hours, _ := strconv.ParseFloat(match[1], 64)
		minutes, _ := strconv.ParseFloat(match[2], 64)
		seconds, _ := strconv.ParseFloat(match[3], 64)
		m = moment{clock: (hours*3600 + minutes*60 + seconds) / sky.SecondsPerDay, precision: 1.0 / sky.SecondsPerDay}
		if match[3] == "" {
			m.precision *= 60
		}
		if m.clock > 1 || minutes >= 60 || seconds >= 61 {
			return m, bad
		}
		date = strings.TrimSuffix(text, match[0])
	}
	if date == "" {
		return m, nil
	}
	for _, layout := range dateLayouts {
		if day, err := time.Parse(layout, strings.TrimSpace(dateMarks.Replace(date))); err == nil {
			m.day = sky.MJD(day)
			return m, nil
		}
	}
	if _, err := time.Parse("2 2 2006", dateMarks.Replace(date)); err == nil {
		return m, fmt.Errorf("%q could have the day or the month first; write it like 2017-04-11 or 11 Apr 2017", date)
	}
	return m, bad
}
