package uvtable

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// column is where a quantity stands, and the factor that takes it to its usual unit.
type column struct {
	name
	index int
	scale float64
}

// byRole holds nil for a role that no column has.
type byRole [roles]*column

// schema says how to read the rows of one table.
type schema struct {
	separator byte
	names     []name
	header    string // the line that gave the names, if any
	facts     facts
	disputed  bool // whether the comments give two frequencies
	sites     map[string][3]float64

	shared        byRole   // the columns that are not a product's
	hands         []byRole // those of each product
	products      []uvdata.Product
	inWavelengths [3]bool // whether u, v and w are, rather than metres
	frequency     float64 // in Hz, unless a column gives it
	epoch         float64 // the modified Julian date at which the time column is zero
	notes         []string
}

func (s *schema) note(format string, args ...any) {
	s.notes = append(s.notes, fmt.Sprintf(format, args...))
}

func (h *head) schema(options uvdata.Options) (s *schema, err error) {
	s = &schema{facts: facts{}, sites: map[string][3]float64{}}
	if s.separator, s.names, err = h.columns(); err != nil {
		return nil, err
	}
	if s.header = h.header; s.header == "" {
		s.note("it has no header row, so its columns are read as u, v, Re, Im and weight")
	}
	for _, line := range h.lines {
		stated := parseFacts(line)
		s.disputed = s.disputed || s.facts.disputesFrequency(stated)
		maps.Copy(s.facts, stated)
		if site, ok := parseSite(line); ok {
			s.sites[site.Name] = site.Position
		}
	}
	if err := s.assign(); err != nil {
		return nil, err
	}
	s.scaleTime(split(nil, h.first, s.separator))
	return s, cmp.Or(s.scaleValues(), s.scaleCoordinates(options))
}

// assign finds the column of each role, and the products that make Stokes I.
func (s *schema) assign() error {
	byHand := map[string]*byRole{}
	for _, hand := range hands {
		byHand[hand] = new(byRole)
	}
	for i, name := range s.names {
		place := &byHand[name.hand][name.role]
		if *place == nil {
			*place = &column{name, i, 1}
		} else if name.role != unused && name.role != moment {
			return fmt.Errorf("%w: columns %q and %q hold the same quantity; remove or rename one", ErrMalformed, (*place).text, name.text)
		}
	}
	s.shared = *byHand[""]
	products := map[string]uvdata.Product{"": uvdata.StokesI, "rr": uvdata.RR, "ll": uvdata.LL, "xx": uvdata.XX, "yy": uvdata.YY}
	for _, family := range [][]string{{""}, {"rr", "ll"}, {"xx", "yy"}} {
		for _, hand := range family {
			columns := *byHand[hand]
			if columns[realPart] != nil && columns[imaginaryPart] != nil {
				columns[amplitude], columns[phase] = nil, nil
			} else if columns[amplitude] == nil || columns[phase] == nil {
				continue
			}
			if columns[weight] == nil && columns[sigma] == nil {
				columns[weight], columns[sigma] = s.shared[weight], s.shared[sigma]
			}
			s.hands, s.products = append(s.hands, columns), append(s.products, products[hand])
		}
		if s.hands != nil {
			return nil
		}
	}
	return fmt.Errorf("%w which columns hold Stokes I; name them Re and Im, or amp and phase[deg]", ErrUnstated)
}

// rescale looks up a column's unit; one without a unit gets the fallback.
func (c *column) rescale(units map[string]float64, fallback float64, example string) error {
	if c == nil {
		return nil
	}
	if c.scale = fallback; c.unit != "" {
		if c.scale = units[c.unit]; c.scale == 0 {
			return c.unknownUnit(example)
		}
	}
	return nil
}

func (c *column) unknownUnit(example string) error {
	return fmt.Errorf("%w: column %q has no unit that visage knows; give one such as %s", ErrMalformed, c.text, example)
}

// inverseSquares are the spellings of Jy⁻² and the like, once only their letters and digits are left.
var inverseSquares = func() map[string]float64 {
	units := map[string]float64{"1sigma2": math.NaN(), "1": math.NaN()} // NaN: in the unit of the values
	for name, size := range janskys {
		for _, spelling := range []string{name, name + "2", "1" + name + "2", "1" + name} {
			units[spelling] = 1 / (size * size)
		}
	}
	return units
}()

// scaleValues settles the units of the samples. An error or a weight without one
// shares the values'. A phase without one keeps a scale of 0 until all are read.
func (s *schema) scaleValues() error {
	for _, hand := range s.hands {
		value := cmp.Or(hand[amplitude], hand[realPart])
		if err := value.rescale(janskys, 1, "Jy"); err != nil {
			return err
		}
		err := cmp.Or(hand[imaginaryPart].rescale(janskys, value.scale, "Jy"), hand[sigma].rescale(janskys, value.scale, "Jy"),
			hand[weight].rescale(inverseSquares, math.NaN(), "Jy^-2"), hand[phase].rescale(radians, 0, "deg"))
		if err != nil {
			return err
		}
		if c := hand[weight]; c != nil && math.IsNaN(c.scale) {
			c.scale = 1 / (value.scale * value.scale)
		}
	}
	if s.hands[0][weight] == nil && s.hands[0][sigma] == nil {
		if w := s.shared[wCoordinate]; w != nil && strings.EqualFold(w.text, "w") {
			return fmt.Errorf("%w whether column %q is the weight or the coordinate; rename it weight, or give its unit as in w[m]", ErrUnstated, w.text)
		}
		s.note("no column is named weight or sigma, so all samples weigh the same")
	}
	return nil
}

// scaleCoordinates settles the units of u, v and w, and the frequency.
func (s *schema) scaleCoordinates(options uvdata.Options) error {
	var missing, flags []string
	uvw := s.shared[uCoordinate : wCoordinate+1]
	stated := cmp.Or(uvw[0].unit, uvw[1].unit)
	if stated == "" && options.UVUnit == "" {
		missing, flags = append(missing, "the unit of u and v"), append(flags, "--uv-unit m (uvplot, galario) or --uv-unit lambda (frank)")
	}
	for i, c := range uvw {
		if c == nil {
			continue
		}
		unit := cmp.Or(c.unit, stated, string(options.UVUnit), "m")
		s.inWavelengths[i] = wavelengths[unit] != 0
		if c.scale = cmp.Or(wavelengths[unit], metres[unit], lightTravel[unit]*uvdata.SpeedOfLight); c.scale == 0 {
			return c.unknownUnit("m or lambda")
		}
	}
	if stated != "" && options.UVUnit != "" && s.inWavelengths[0] != (options.UVUnit == uvdata.Wavelengths) {
		s.note("--uv-unit does not apply, since it gives u and v in %s", stated)
	}
	own := cmp.Or(s.shared[frequency], s.shared[wavelength])
	s.frequency = cmp.Or(s.facts.frequency(), float64(options.Frequency))
	switch {
	case own != nil:
		if own.scale = map[role]map[string]float64{frequency: hertz, wavelength: metres}[own.role][own.unit]; own.scale == 0 {
			return fmt.Errorf("%w the unit of column %q; name it like frequency[Hz] or wavelength[m]", ErrUnstated, own.text)
		}
	case s.disputed:
		return fmt.Errorf("%w: its comments give several frequencies; keep one, or add a column frequency[Hz]", ErrMalformed)
	case !(s.frequency > 0):
		missing, flags = append(missing, "its frequency"), append(flags, "--frequency, such as 230GHz")
	}
	if options.Frequency > 0 && (own != nil || math.Abs(float64(options.Frequency)/s.frequency-1) > 1e-6) {
		s.note("--frequency does not apply, since it gives its own")
	}
	if missing != nil {
		return fmt.Errorf("%w %s; give %s", ErrUnstated, strings.Join(missing, " or "), strings.Join(flags, ", and "))
	}
	return nil
}

// scaleTime keeps the time column if it holds numbers in a known unit. Without a
// date in the comments, hours are no use.
func (s *schema) scaleTime(first [][]byte) {
	c := s.shared[moment]
	if c == nil {
		return
	}
	c.scale, s.epoch = days[c.unit], math.Floor(s.facts["mjd"].number(nil))
	value, numeric := parseNumber(first[c.index])
	const earliest = 30_000 // 1941, as a modified Julian date
	switch {
	case value*c.scale > sky.JulianDateOfMJDZero:
		s.epoch = -sky.JulianDateOfMJDZero
	case value*c.scale > earliest || c.unit == "mjd":
		s.epoch = 0
	case s.epoch == 0 || c.scale == 0 || !numeric:
		s.shared[moment] = nil
		s.note("column %q is not used; for times, give a column time[MJD], or time[h] and a comment \"MJD: 57854\"", c.text)
	}
}

// sameHeader reports whether a line names the columns as the header did.
func (s *schema) sameHeader(line string) bool {
	return s.header != "" && slices.Equal(words(line), words(s.header))
}
