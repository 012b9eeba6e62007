// Package aips reads visibilities in the model that UVFITS, AIPS's table form
// and FITS-IDI share: rows of parameters and a regular array of samples, beside
// tables of stations, frequencies, sources and flags. A Dialect says how a
// format stores them.
package aips

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/uvdata"
)

// ErrMalformed marks a sound FITS file that does not make sense as visibilities.
var ErrMalformed = errors.New("malformed visibility data")

// Dialect is what sets one format apart.
type Dialect struct {
	// Stations, Frequencies, Sources and Flags are the tables' EXTNAMEs.
	Stations, Frequencies, Sources, Flags string
	// Calibration has the EXTNAMEs of the tables that are not applied.
	Calibration []string
	// Rows describes the visibilities in an HDU, or returns nil if it has none.
	Rows func(*fits.HDU) (*Rows, error)
	// Correlator selects FITS-IDI's conventions: conjugated samples, lower
	// sidebands as they were recorded, station offsets along the geocentric
	// axes, sources known from their table alone, and flag tables that add up.
	Correlator bool
}

// Rows is the layout of the visibilities in one HDU.
type Rows struct {
	*fits.HDU
	Count, Size int // the number of rows, and the bytes in each
	Parameters  []fits.Parameter

	Axes     []fits.Axis // of the array of samples, the fastest first
	Lengths  []int
	Offset   int // of the array within a row, in bytes
	Encoding fits.Encoding

	// Weights serves an array without weights. It has one for the row, one for
	// each product and IF, or one for each sample; nil means that all weigh 1.
	Weights *fits.Column
	// Scale multiplies the 16-bit samples of AIPS's compressed form.
	Scale *fits.Column
}

// TableRows returns the layout of a table whose samples are in the given column,
// with axes of the given lengths. The caller adds the axes' coordinates.
func TableRows(table *fits.Table, samples string, lengths []int) (*Rows, error) {
	column, elements := table.Column(samples), 1.0
	for _, length := range lengths {
		elements *= float64(max(0, length))
	}
	offset, encoding := column.Layout()
	if encoding.Bitpix == 0 || elements != float64(column.Len()) {
		return nil, fmt.Errorf("%w: its %s column does not hold an array of numbers of shape %v", ErrMalformed, samples, lengths)
	}
	parameters, err := table.Parameters()
	return &Rows{
		HDU: table.HDU, Count: table.Rows, Size: table.RowSize, Parameters: parameters,
		Lengths: lengths, Offset: offset, Encoding: encoding, Weights: table.Column("WEIGHT"),
	}, err
}

// HasTable returns a test of whether a file has an extension of the given name.
func HasTable(name string) func(path string) (bool, error) {
	const tablesBeforeTheData = 1000
	return func(path string) (bool, error) {
		return fits.Contains(path, tablesBeforeTheData, func(hdu *fits.HDU) bool { return hdu.Text("EXTNAME") == name })
	}
}

// table is an extension, read whole.
type table struct {
	*fits.Table
	rows [][]byte
}

// column returns the first column that exists among a quantity's names.
func (t table) column(names ...string) (column *fits.Column) {
	for _, name := range names {
		column = cmp.Or(column, t.Column(name))
	}
	return column
}

// segment is one HDU of visibilities.
type segment struct {
	*Rows
	first      int // the number of its first row in the file
	parameters parameters
}

type reader struct {
	*fits.File
	dialect  *Dialect
	header   *fits.Header // of the first segment
	segments []segment
	tables   map[string][]table // by EXTNAME
	array    array
	stations stationIndex
	flags    []flag
	// conjugated says, by setup and IF, which samples are stored as their conjugates.
	conjugated [][]bool
	layout     uvdata.Layout
}

// Open serves as a uvdata.Format's.
func (d *Dialect) Open(ctx context.Context, path string, _ uvdata.Options) (uvdata.Reader, error) {
	file, err := fits.Open(path)
	if err != nil {
		return nil, err
	}
	reader, err := d.NewReader(ctx, file)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return reader, nil
}

// NewReader reads the headers and tables of an open file. Closing the reader closes the file.
func (d *Dialect) NewReader(ctx context.Context, file *fits.File) (uvdata.Reader, error) {
	r := &reader{File: file, dialect: d, tables: map[string][]table{}}
	if err := r.readHDUs(); err != nil {
		return nil, err
	}
	if len(r.segments) == 0 {
		return nil, fmt.Errorf("%w: it has no rows", uvdata.ErrNoData)
	}
	r.readStations()
	r.readFlags()
	return r, r.index(ctx)
}

func (r *reader) Layout() *uvdata.Layout { return &r.layout }

func (r *reader) readHDUs() error {
	var primary *fits.HDU
	var unapplied []string
	d := r.dialect
	for hdu, err := range r.HDUs() {
		if err != nil {
			return err
		}
		primary = cmp.Or(primary, hdu)
		switch name := hdu.Text("EXTNAME"); {
		case hdu.IsTable() && slices.Contains([]string{d.Stations, d.Frequencies, d.Sources, d.Flags}, name):
			err = r.addTable(name, hdu)
		case hdu.IsTable() && slices.Contains(d.Calibration, name):
			if hdu.Int("NAXIS2", 0) > 0 && !slices.Contains(unapplied, name) {
				unapplied = append(unapplied, name)
			}
		default:
			err = r.addSegment(hdu, primary)
		}
		if err != nil {
			return err
		}
	}
	if d.Correlator {
		r.note("FITS-IDI is correlator output, not yet calibrated: neither the image nor its flux scale can be trusted; " +
			"calibrate it in AIPS or CASA first")
	}
	if unapplied != nil {
		r.note("its calibration tables (%s) are not applied; unless the data already hold these corrections, apply them first, as AIPS's SPLIT does",
			strings.Join(unapplied, ", "))
	}
	return r.Verify()
}

func (r *reader) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(r.layout.Notes, note) {
		r.layout.Notes = append(r.layout.Notes, note)
	}
}

func (r *reader) addTable(name string, hdu *fits.HDU) (err error) {
	var t table
	if t.Table, err = hdu.Table(); err != nil {
		return err
	}
	t.rows, err = t.ReadRows()
	r.tables[name] = append(r.tables[name], t)
	return err
}

// addSegment takes the visibilities in an HDU, if it has any.
func (r *reader) addSegment(hdu, primary *fits.HDU) error {
	rows, err := r.dialect.Rows(hdu)
	if err != nil || rows == nil || rows.Count == 0 {
		return err
	}
	hdu.Inherit(&primary.Header, "OBJECT", "TELESCOP", "DATE-OBS")
	array, err := readArray(rows)
	if err != nil {
		return err
	}
	next := segment{Rows: rows}
	if len(r.segments) == 0 {
		r.header, r.array = &hdu.Header, array
	} else if last := r.segments[len(r.segments)-1]; r.array.sameShape(&array) {
		next.first = last.first + last.Count
	} else {
		return fmt.Errorf("%w: its tables of visibilities differ in their products or frequencies; write each to a file of its own", errors.ErrUnsupported)
	}
	next.parameters, err = findParameters(rows.Parameters, hdu.Date("DATE-OBS"))
	r.segments = append(r.segments, next)
	return err
}

// latest returns the highest version of a table.
func (r *reader) latest(name string) (table, bool) {
	versions := r.tables[name]
	if len(versions) == 0 {
		return table{}, false
	}
	return slices.MaxFunc(versions, func(a, b table) int { return cmp.Compare(a.Int("EXTVER", 1), b.Int("EXTVER", 1)) }), true
}
