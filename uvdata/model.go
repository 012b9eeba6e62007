// Package uvdata is the visibility model and the registry of file formats.
//
// With l east and m north, V = Σ I exp(+2πi(ul + vm + w(n−1))). A weight is
// 1/σ² of a visibility's real part.
package uvdata

import (
	"github.com/visage/visage/internal/memory"
	"github.com/visage/visage/primarybeam"
	"github.com/visage/visage/sky"
)

// SpeedOfLight is in metres per second.
const SpeedOfLight = sky.SpeedOfLight

// Header describes an observation apart from its rows.
type Header struct {
	Telescope string
	Stations  []Station
	Fields    []Field
	Windows   []Window
	// Notes are what the user should know of how the file was read, such as
	// "read CORRECTED_DATA". Commands print them, and the summary keeps them.
	Notes []string
}

// Station is one antenna.
type Station struct {
	Name     string
	Position [3]float64       // geocentric, in metres; zero if unknown
	Diameter float64          // in metres; zero if unknown
	Dish     primarybeam.Dish // empty if it follows from the telescope; see Header.Dishes
}

// Field is one pointing.
type Field struct {
	ID     int // as the file numbers it
	Name   string
	Centre sky.Direction
}

// Window is one spectral window, which UVFITS calls an IF.
type Window struct {
	Freq          []float64 // centre of each channel, in Hz
	ChannelWidth  float64   // in Hz, not negative
	Frame         string    // as FITS SPECSYS, such as "TOPOCENT"
	RestFrequency float64   // in Hz; zero if unknown
}

// Row is one baseline at one time.
type Row struct {
	U, V, W            float64 // in metres
	Time               float64 // modified Julian date, in days
	Station1, Station2 int32   // indices into Header.Stations
}

// Band holds the Stokes I samples of one spectral window. The sample of row r
// and channel c has index r*len(Freq)+c. One that is not usable has a value
// and a weight of zero.
type Band struct {
	Window int       // index into Header.Windows
	Freq   []float64 // in Hz
	Rows   []Row     // bands may share this slice
	Vis    []complex64
	Weight []float32
	// Pointing is where the dishes pointed, or nil if that is the phase centre.
	// The bands of a mosaic differ in it, so a band made from another must keep it.
	Pointing *Field
}

// Set is the Stokes I data of one field or one mosaic. The phases and uvw of
// all its bands refer to Field.Centre.
type Set struct {
	Header
	Field  Field
	Bands  []Band
	Counts Counts // what Load kept and dropped

	cache *memory.Cache // nil if the set is all in memory
}

// SharesRows reports whether two bands have the very same slice of rows.
func (b *Band) SharesRows(other *Band) bool {
	return len(b.Rows) == len(other.Rows) && (len(b.Rows) == 0 || &b.Rows[0] == &other.Rows[0])
}
