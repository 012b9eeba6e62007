package fits

import (
	"regexp"
	"time"

	"github.com/visage/visage/sky"
)

// FormatDate writes a modified Julian date as DATE-OBS wants it, to the millisecond.
func FormatDate(mjd float64) string { return sky.Time(mjd).Format("2006-01-02T15:04:05.000") }

var (
	isoDate = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)(T\d\d:\d\d:\d\d(?:\.\d+)?)?`)
	oldDate = regexp.MustCompile(`^(\d\d)/(\d\d)/(\d\d)$`) // DD/MM/YY, always of the 1900s
)

// Date returns a date as a modified Julian date, or 0 if the keyword holds none.
func (h *Header) Date(key string) float64 {
	match := isoDate.FindStringSubmatch(oldDate.ReplaceAllString(h.Text(key), "19$3-$2-$1"))
	if match == nil {
		return 0
	}
	if match[2] == "" {
		match[2] = "T00:00:00"
	}
	date, err := time.Parse("2006-01-02T15:04:05", match[1]+match[2])
	if err != nil {
		return 0
	}
	return sky.MJD(date)
}
