package ms

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"

	"github.com/visage/visage/internal/casatable"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// The codes of casacore's MDirection and MFrequency, and the frames that FITS has for them.
var (
	directionCodes  = map[int]string{0: "J2000", 4: "B1950", 5: "B1950_VLA", 21: "ICRS"}
	directionFrames = map[string]sky.Direction{
		"J2000": {Frame: "FK5", Equinox: 2000}, "ICRS": {Frame: "ICRS", Equinox: 2000},
		"B1950": {Frame: "FK4", Equinox: 1950}, "B1950_VLA": {Frame: "FK4", Equinox: 1950},
	}
	frequencyCodes  = map[int]string{0: "REST", 1: "LSRK", 2: "LSRD", 3: "BARY", 4: "GEO", 5: "TOPO", 6: "GALACTO", 7: "LGROUP", 8: "CMB"}
	frequencyFrames = map[string]string{
		"REST": "SOURCE", "LSRK": "LSRK", "LSRD": "LSRD", "BARY": "BARYCENT", "GEO": "GEOCENTR",
		"GALACTO": "GALACTOC", "LGROUP": "LOCALGRP", "CMB": "CMBDIPOL",
	}
)

// stokesTypes maps casacore's Stokes::StokesTypes to the numbers of FITS.
var stokesTypes = map[int32]uvdata.Product{
	1: uvdata.StokesI, 2: uvdata.StokesQ, 3: uvdata.StokesU, 4: uvdata.StokesV,
	5: uvdata.RR, 6: uvdata.RL, 7: uvdata.LR, 8: uvdata.LL,
	9: uvdata.XX, 10: uvdata.XY, 11: uvdata.YX, 12: uvdata.YY,
}

// subtables is what the main table's rows point to.
type subtables struct {
	uvdata.Header
	caveats      map[int]string // about the position of a field
	hasEphemeris bool           // without one, an EPHEMERIS_ID of 0 is only a default
	products     [][]uvdata.Product
	descriptions []description
	commonRest   float64 // the rest frequency of windows that have none of their own, in Hz
}

// description is a row of DATA_DESCRIPTION.
type description struct{ window, polarization int }

func readSubtables(folder fs.FS) (*subtables, error) {
	ephemerides, _ := fs.Glob(folder, "FIELD/EPHEM*") // fails only for a bad pattern
	s := &subtables{caveats: map[int]string{}, hasEphemeris: len(ephemerides) > 0}
	for _, part := range []struct {
		name  string
		visit func(*subtable, int)
	}{
		{"ANTENNA", s.addStation}, {"FIELD", s.addField}, {"SPECTRAL_WINDOW", s.addWindow}, {"POLARIZATION", s.addProducts},
		{"DATA_DESCRIPTION", s.addDescription}, {"OBSERVATION", s.addTelescope}, {"SOURCE", s.addRestFrequency},
	} {
		// No image depends on these two, and SOURCE need not exist.
		optional := part.name == "OBSERVATION" || part.name == "SOURCE"
		if optional && !casatable.IsTable(folder, part.name) {
			continue
		}
		if err := eachRow(folder, part.name, part.visit); err != nil && (!optional || !errors.Is(err, errors.ErrUnsupported)) {
			return nil, err
		}
	}
	for w := range s.Windows {
		s.Windows[w].RestFrequency = cmp.Or(s.Windows[w].RestFrequency, s.commonRest)
	}
	return s, nil
}

func (s *subtables) addStation(t *subtable, row int) {
	station := uvdata.Station{Name: cmp.Or(t.text("NAME", row), fmt.Sprintf("ANT%d", row))}
	if diameter := first[float64](t, "DISH_DIAMETER", row); diameter > 0 && finite(diameter) {
		station.Diameter = diameter
	}
	if p := cell[float64](t, "POSITION", row); len(p) == 3 && finite(p[0]+p[1]+p[2]) {
		station.Position = [3]float64(p)
	}
	s.Stations = append(s.Stations, station)
}

func finite(x float64) bool { return !math.IsNaN(x * 0) }

func (s *subtables) addField(t *subtable, row int) {
	field := uvdata.Field{ID: row, Name: t.text("NAME", row), Centre: directionFrames["J2000"]}
	angles, frame := cell[float64](t, "PHASE_DIR", row), cmp.Or(t.frame("PHASE_DIR", row, directionCodes), "J2000")
	const nowhere = ", so its images are placed at RA = Dec = 0"
	switch centre, equatorial := directionFrames[frame]; {
	case s.hasEphemeris && t.Has("EPHEMERIS_ID") && first[int32](t, "EPHEMERIS_ID", row) >= 0:
		s.caveats[row] = "follows an ephemeris" + nowhere
	case !equatorial:
		s.caveats[row] = "has its position in " + frame + nowhere
	case len(angles) < 2 || !finite(angles[0]+angles[1]):
		s.caveats[row] = "has no position" + nowhere
	default:
		if centre.RA, centre.Dec = sky.Angle(math.Mod(angles[0], 2*math.Pi)), sky.Angle(angles[1]); centre.RA < 0 {
			centre.RA += 2 * math.Pi
		}
		if field.Centre = centre; len(angles) >= 4 && (angles[2] != 0 || angles[3] != 0) {
			s.caveats[row] = "moves, and its images are placed where it was at its reference time"
		}
	}
	s.Fields = append(s.Fields, field)
}

func (s *subtables) addWindow(t *subtable, row int) {
	window := uvdata.Window{
		Freq:  cell[float64](t, "CHAN_FREQ", row),
		Frame: cmp.Or(frequencyFrames[t.frame("CHAN_FREQ", row, frequencyCodes)], "TOPOCENT"),
	}
	if width := first[float64](t, "CHAN_WIDTH", row); finite(width) {
		window.ChannelWidth = math.Abs(width)
	}
	s.Windows = append(s.Windows, window)
}

func (s *subtables) addProducts(t *subtable, row int) {
	var products []uvdata.Product
	for _, code := range cell[int32](t, "CORR_TYPE", row) {
		products = append(products, cmp.Or(stokesTypes[code], uvdata.Product(max(code, 0))))
	}
	s.products = append(s.products, products)
}

func (s *subtables) addDescription(t *subtable, row int) {
	s.descriptions = append(s.descriptions,
		description{int(first[int32](t, "SPECTRAL_WINDOW_ID", row)), int(first[int32](t, "POLARIZATION_ID", row))})
}

func (s *subtables) addTelescope(t *subtable, row int) {
	s.Telescope = cmp.Or(s.Telescope, t.text("TELESCOPE_NAME", row))
}

// addRestFrequency keeps the first that any source has for a window. Window −1 means all.
func (s *subtables) addRestFrequency(t *subtable, row int) {
	if !t.Has("REST_FREQUENCY") {
		return
	}
	w, rest := int(first[int32](t, "SPECTRAL_WINDOW_ID", row)), first[float64](t, "REST_FREQUENCY", row)
	switch {
	case rest <= 0 || !finite(rest):
	case w == -1:
		s.commonRest = cmp.Or(s.commonRest, rest)
	case w >= 0 && w < len(s.Windows):
		s.Windows[w].RestFrequency = cmp.Or(s.Windows[w].RestFrequency, rest)
	}
}

// setup returns the shape of the rows that have a DATA_DESC_ID.
func (s *subtables) setup(id int) (uvdata.Setup, error) {
	if id < 0 || id >= len(s.descriptions) {
		return uvdata.Setup{}, malformed("rows have DATA_DESC_ID %d, which DATA_DESCRIPTION lacks", id)
	}
	w, p := s.descriptions[id].window, s.descriptions[id].polarization
	if w < 0 || w >= len(s.Windows) || len(s.Windows[w].Freq) == 0 {
		return uvdata.Setup{}, malformed("rows are of window %d, for which SPECTRAL_WINDOW has no channels", w)
	}
	if p < 0 || p >= len(s.products) || len(s.products[p]) == 0 {
		return uvdata.Setup{}, malformed("rows have POLARIZATION_ID %d, for which POLARIZATION has no products", p)
	}
	for _, frequency := range s.Windows[w].Freq {
		if frequency <= 0 || !finite(frequency) {
			return uvdata.Setup{}, malformed("window %d has a channel at %g Hz", w, frequency)
		}
	}
	return uvdata.Setup{Windows: []int{w}, Products: s.products[p]}, nil
}
