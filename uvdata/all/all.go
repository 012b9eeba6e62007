// Package all registers every visibility format with uvdata. Import it for that effect:
//
//	import _ "github.com/visage/visage/uvdata/all"
package all

import (
	"os"
	"path/filepath"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/uvdata"
	_ "github.com/visage/visage/uvdata/uvfits" // registers itself
)

// Files that are recognised only so that the error can name them.
func init() {
	for _, format := range []uvdata.Format{
		{Name: "a Measurement Set or other CASA table", Match: isCASATable, Advice: "write it as UVFITS with CASA's exportuvfits"},
		{Name: "FITS-IDI", Match: hasTable("UV_DATA"), Advice: "load and calibrate it in AIPS or CASA, and write it as UVFITS"},
		{Name: "in AIPS's table form (FITAB)", Match: hasTable("AIPS UV"), Advice: "write it as UVFITS with AIPS's FITTP"},
		{Name: "a FITS image", Match: isImage, Advice: "give a UVFITS file, or make one with visage simulate"},
	} {
		uvdata.Register(format)
	}
}

func isCASATable(path string) (bool, error) {
	_, err := os.Stat(filepath.Join(path, "table.dat"))
	return err == nil, nil
}

func hasTable(name string) func(string) (bool, error) {
	const tablesBeforeTheData = 1000
	return func(path string) (bool, error) {
		return fits.Contains(path, tablesBeforeTheData, func(hdu *fits.HDU) bool { return hdu.Text("EXTNAME") == name })
	}
}

func isImage(path string) (bool, error) { return fits.Contains(path, 2, (*fits.HDU).IsImage) }
