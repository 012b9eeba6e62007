// Package uvfits reads and writes UVFITS: visibilities as FITS random groups,
// with AIPS's tables of stations, frequencies, sources and flags (AIPS Memo 117).
// Importing it registers the format with uvdata.
package uvfits

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/uvdata"
)

func init() {
	uvdata.Register(uvdata.Format{Name: "UVFITS", Match: match, Open: open})
}

// ErrMalformed marks random groups that do not make sense as visibilities.
var ErrMalformed = errors.New("malformed UVFITS")

func match(path string) (bool, error) {
	return fits.Contains(path, 1, func(hdu *fits.HDU) bool { return hdu.HasGroups() && hdu.Int("NAXIS", 0) > 1 })
}

func open(ctx context.Context, path string, _ uvdata.Options) (uvdata.Reader, error) {
	file, err := fits.Open(path)
	if err != nil {
		return nil, err
	}
	reader, err := NewReader(ctx, file)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return reader, nil
}

// table is an extension, read whole.
type table struct {
	*fits.Table
	rows [][]byte
}

type reader struct {
	*fits.File
	primary    *fits.HDU
	groups     *fits.Groups
	tables     map[string][]table // by EXTNAME
	array      array
	parameters parameters
	stations   stationIndex
	flags      []flag
	layout     uvdata.Layout
}

// NewReader reads the header and tables of an open file. Closing the reader closes the file.
func NewReader(ctx context.Context, file *fits.File) (uvdata.Reader, error) {
	r := &reader{File: file, tables: map[string][]table{}}
	err := r.readHDUs()
	if err != nil {
		return nil, err
	}
	if r.primary.Int("GCOUNT", 1) == 0 {
		return nil, fmt.Errorf("%w: it has no rows", uvdata.ErrNoData)
	}
	if r.groups, err = r.primary.Groups(); err != nil {
		return nil, err
	}
	if r.array, err = readArray(r.primary); err != nil {
		return nil, err
	}
	if r.parameters, err = findParameters(r.groups, r.primary.Date("DATE-OBS")); err != nil {
		return nil, err
	}
	r.readStations()
	r.readFlags()
	return r, r.index(ctx)
}

func (r *reader) Layout() *uvdata.Layout { return &r.layout }

func (r *reader) readHDUs() error {
	for hdu, err := range r.HDUs() {
		if err != nil {
			return err
		}
		switch name := hdu.Text("EXTNAME"); {
		case r.primary == nil:
			r.primary = hdu
		case hdu.IsTable() && (name == "AIPS AN" || name == "AIPS FQ" || name == "AIPS SU" || name == "AIPS FG"):
			var t table
			if t.Table, err = hdu.Table(); err != nil {
				return err
			}
			if t.rows, err = t.ReadRows(); err != nil {
				return err
			}
			r.tables[name] = append(r.tables[name], t)
		}
	}
	return r.Verify()
}

// latest returns the highest version of a table.
func (r *reader) latest(name string) (table, bool) {
	versions := r.tables[name]
	if len(versions) == 0 {
		return table{}, false
	}
	return slices.MaxFunc(versions, func(a, b table) int { return cmp.Compare(a.Int("EXTVER", 1), b.Int("EXTVER", 1)) }), true
}
