// Package uvfits reads and writes UVFITS: visibilities as FITS random groups,
// with AIPS's tables of stations, frequencies, sources and flags (AIPS Memo 117).
// It also reads the table form that AIPS's FITAB and Obit write, compressed or
// not. Importing it registers both with uvdata.
package uvfits

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/uvdata"
	"github.com/visage/visage/uvdata/internal/aips"
)

const visibilityTable = "AIPS UV"

var dialect = aips.Dialect{
	Stations: "AIPS AN", Frequencies: "AIPS FQ", Sources: "AIPS SU", Flags: "AIPS FG",
	Calibration: []string{"AIPS CL", "AIPS SN", "AIPS BP", "AIPS BL"},
	Rows:        rows,
}

func init() {
	uvdata.Register(uvdata.Format{Name: "UVFITS", Match: match, Open: dialect.Open})
	uvdata.Register(uvdata.Format{Name: "AIPS FITAB", Match: aips.HasTable(visibilityTable), Open: dialect.Open})
}

// ErrMalformed marks a sound FITS file that does not make sense as visibilities.
var ErrMalformed = aips.ErrMalformed

func hasVisibilities(hdu *fits.HDU) bool { return hdu.HasGroups() && len(hdu.Axes) > 1 }

func match(path string) (bool, error) { return fits.Contains(path, 1, hasVisibilities) }

// NewReader reads the header and tables of an open file. Closing the reader closes the file.
func NewReader(ctx context.Context, file *fits.File) (uvdata.Reader, error) {
	return dialect.NewReader(ctx, file)
}

func rows(hdu *fits.HDU) (*aips.Rows, error) {
	switch {
	case hdu.Text("EXTNAME") == visibilityTable && hdu.IsTable():
		return tableRows(hdu)
	case hasVisibilities(hdu) && hdu.Int("GCOUNT", 1) > 0:
		return groupRows(hdu)
	}
	return nil, nil
}

func groupRows(hdu *fits.HDU) (*aips.Rows, error) {
	groups, err := hdu.Groups()
	if err != nil {
		return nil, err
	}
	axes, err := aips.NumberedAxes(&hdu.Header, 2, len(hdu.Axes)-1)
	return &aips.Rows{
		HDU: hdu, Count: groups.Count, Size: groups.Size, Parameters: groups.Parameters,
		Axes: axes, Lengths: hdu.Axes[1:], Offset: groups.ArrayOffset, Encoding: hdu.Encoding(),
	}, err
}

// tableRows reads the axes from TDIMn and from keywords such as 3CRVLn, where n
// is the number of the column of samples.
func tableRows(hdu *fits.HDU) (*aips.Rows, error) {
	const samples = "VISIBILITIES"
	table, err := hdu.Table()
	if err != nil {
		return nil, err
	}
	column := table.Column(samples)
	if column == nil {
		return nil, fmt.Errorf("%w: its %s table has no %s column", ErrMalformed, visibilityTable, samples)
	}
	var lengths []int
	var axes []fits.Axis
	for text := range strings.SplitSeq(strings.Trim(hdu.Text(fits.Indexed("TDIM", column.Number)), "()"), ",") {
		length, _ := strconv.Atoi(strings.TrimSpace(text))
		lengths = append(lengths, length)
		key := func(name string) string { return fmt.Sprint(len(lengths), name, column.Number) }
		if err := hdu.CheckNumbers(key("CRVL"), key("CRPX"), key("CDLT")); err != nil {
			return nil, err
		}
		kind, _, _ := strings.Cut(strings.ToUpper(hdu.Text(key("CTYP"))), "-")
		axes = append(axes, fits.Axis{
			Type: kind, Value: hdu.Float(key("CRVL"), 0), Pixel: hdu.Float(key("CRPX"), 1) - 1, Step: hdu.Float(key("CDLT"), 1),
		})
	}
	rows, err := aips.TableRows(table, samples, lengths)
	if err != nil {
		return nil, err
	}
	if rows.Axes = axes; rows.Encoding.Bitpix == 16 {
		if rows.Scale = table.Column("SCALE"); rows.Scale == nil || rows.Weights == nil {
			return nil, fmt.Errorf("%w: its samples are compressed, but it lacks their WEIGHT or SCALE column", ErrMalformed)
		}
	}
	return rows, nil
}
