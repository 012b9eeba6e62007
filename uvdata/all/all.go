// Package all registers every visibility format with uvdata. Import it for that effect:
//
//	import _ "github.com/visage/visage/uvdata/all"
package all

import (
	"github.com/visage/visage/fits"
	"github.com/visage/visage/uvdata"
	_ "github.com/visage/visage/uvdata/fitsidi" // registers itself
	_ "github.com/visage/visage/uvdata/ms"      // registers itself
	_ "github.com/visage/visage/uvdata/uvfits"  // registers itself
	_ "github.com/visage/visage/uvdata/uvtable" // registers itself
)

// An image is recognised only so that the error can name it.
func init() {
	uvdata.Register(uvdata.Format{Name: "a FITS image", Match: isImage, Advice: "give a UVFITS file, or make one with visage simulate"})
}

func isImage(path string) (bool, error) { return fits.Contains(path, 2, (*fits.HDU).IsImage) }
