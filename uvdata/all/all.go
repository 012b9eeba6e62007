// Package all registers every visibility format with uvdata. Import it for that effect:
//
//	import _ "github.com/visage/visage/uvdata/all"
package all

import (
	"os"
	"path/filepath"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/uvdata"
	_ "github.com/visage/visage/uvdata/fitsidi" // registers itself
	_ "github.com/visage/visage/uvdata/uvfits"  // registers itself
	_ "github.com/visage/visage/uvdata/uvtable" // registers itself
)

// Files that are recognised only so that the error can name them.
func init() {
	for _, format := range []uvdata.Format{
		{Name: "a Measurement Set or other CASA table", Match: isCASATable, Advice: "write it as UVFITS with CASA's exportuvfits"},
		{Name: "a FITS image", Match: isImage, Advice: "give a UVFITS file, or make one with visage simulate"},
	} {
		uvdata.Register(format)
	}
}

func isCASATable(path string) (bool, error) {
	_, err := os.Stat(filepath.Join(path, "table.dat"))
	return err == nil, nil
}

func isImage(path string) (bool, error) { return fits.Contains(path, 2, (*fits.HDU).IsImage) }
