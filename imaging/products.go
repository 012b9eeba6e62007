package imaging

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/internal/atomicfile"
	"github.com/visage/visage/internal/memory"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
	"github.com/visage/visage/uvdata/uvfits"
)

// Products is a finished run, ready to be written as files named PREFIX-NAME.
type Products struct {
	Inputs    []string         // the files that Data came from, for the record
	Selection uvdata.Selection // and the part of them
	Data      *uvdata.Set
	Settings  Settings
	Result    *Result
}

// Paths is ProductPaths for the method whose image was kept, and for dishes that are known or not.
func (p Products) Paths(prefix string) (written, stale []string) { return p.set().paths(prefix) }

func (p Products) set() productSet { return productSet{p.achieved(), p.Result.Response != nil} }

func (p Products) achieved() Settings {
	s := p.Settings
	if final := p.Result.Final(); final != nil {
		s.Method = final.Method
	}
	return s
}

// Write stores all products under prefix, or none if it fails. With overwrite
// it replaces existing ones and removes stale ones; without, either is an
// error that matches fs.ErrExist.
func (p Products) Write(ctx context.Context, prefix string, overwrite bool) error {
	if p.Settings.IsCube() || p.Settings.Selfcal && p.Result.Calibration == nil || p.Settings.JoinChannels && p.Result.Spectra == nil {
		return errors.New("imaging: the result was not made with these settings")
	}
	memory.Trim()
	meta := p.meta()
	return p.set().write(ctx, prefix, overwrite, func(w io.Writer, product product) error { return p.write(w, product, meta) })
}

func (p Products) write(w io.Writer, product product, meta fits.Meta) error {
	r := p.Result
	meta.History = slices.Concat([]string{productStamp(product.name)}, meta.History)
	switch {
	case product.name == summaryName:
		return atomicfile.JSON(p.Summary())(w)
	case product.name == previewName:
		return p.Preview().WritePNG(w)
	case product.name == samplesName:
		meta.Unit, meta.Beam, meta.Stack = fits.JyPerPixel, sky.Beam{}, "SAMPLE"
		return fits.WriteCube(w, r.Final().Samples, meta)
	case product.name == sourcesName || product.name == correctedSourcesName:
		return p.writeSources(w, meta, product.corrected)
	case product.name == gainsName:
		return r.Calibration.WriteGains(w)
	case product.name == calibratedName:
		return uvfits.Write(w, r.Calibration.Data, meta.History...)
	case product.subband != nil:
		return r.Spectra.writeSubbands(w, product, meta, p.Settings.CommonBeam)
	case product.index != nil:
		meta.Beam = r.Spectra.commonBeam()
		return fits.WriteImage(w, product.index(r.Spectra), meta)
	}
	image, beam := product.pick(r)
	if image == nil {
		return fmt.Errorf("the method gave no %s", product.name)
	}
	meta.Beam, meta.Unit = beam, product.unit(beam)
	return fits.WriteImage(w, image, meta)
}
