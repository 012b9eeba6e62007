package sky

import (
	"math"
	"time"
)

// Times are modified Julian dates (MJD) in UTC: days since 17 November 1858.
const (
	SecondsPerDay = 86400
	// JulianDateOfMJDZero is what a modified Julian date leaves out.
	JulianDateOfMJDZero = 2400000.5
	// J2000 is the standard epoch, as a modified Julian date.
	J2000 = 51544.5

	unixEpoch = 40587
)

// MJD returns a time, to the millisecond, as a modified Julian date.
func MJD(t time.Time) float64 { return unixEpoch + float64(t.UnixMilli())/1000/SecondsPerDay }

// Time is the inverse of MJD.
func Time(mjd float64) time.Time {
	return time.UnixMilli(int64(math.Round((mjd - unixEpoch) * SecondsPerDay * 1000))).UTC()
}
