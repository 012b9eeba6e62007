// Package fitsidi reads FITS-IDI, the format that correlators write (AIPS Memo
// 114). Such data are not yet calibrated, and the header's notes say so.
// Importing it registers the format with uvdata.
package fitsidi

import (
	"context"
	"fmt"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/uvdata"
	"github.com/visage/visage/uvdata/internal/aips"
)

const (
	visibilityTable = "UV_DATA"
	maxAxes         = 7 // the six of the standard, and one to spare
)

var dialect = aips.Dialect{
	Stations: "ARRAY_GEOMETRY", Frequencies: "FREQUENCY", Sources: "SOURCE", Flags: "FLAG",
	Calibration: []string{"SYSTEM_TEMPERATURE", "GAIN_CURVE", "PHASE-CAL", "CALIBRATION", "BANDPASS", "BASELINE"},
	Rows:        rows,
	Correlator:  true,
}

func init() {
	uvdata.Register(uvdata.Format{Name: "FITS-IDI", Match: aips.HasTable(visibilityTable), Open: dialect.Open})
}

// ErrMalformed marks a sound FITS file that does not make sense as visibilities.
var ErrMalformed = aips.ErrMalformed

// NewReader reads the headers and tables of an open file. Closing the reader closes the file.
func NewReader(ctx context.Context, file *fits.File) (uvdata.Reader, error) {
	return dialect.NewReader(ctx, file)
}

func rows(hdu *fits.HDU) (*aips.Rows, error) {
	if hdu.Text("EXTNAME") != visibilityTable {
		return nil, nil
	}
	table, err := hdu.Table()
	if err != nil {
		return nil, err
	}
	rank := hdu.Int("MAXIS", 0)
	if rank < 1 || rank > maxAxes {
		return nil, fmt.Errorf("%w: MAXIS cannot be %q", ErrMalformed, hdu.Text("MAXIS"))
	}
	lengths := make([]int, rank)
	for i := range lengths {
		lengths[i] = hdu.Int(fits.Indexed("MAXIS", i+1), 0)
	}
	rows, err := aips.TableRows(table, "FLUX", lengths)
	if err != nil {
		return nil, err
	}
	rows.Axes, err = aips.NumberedAxes(&hdu.Header, 1, rank)
	return rows, err
}
