package imaging

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/internal/atomicfile"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// The products that their writers know by name.
const (
	previewName, summaryName          = "preview.png", "summary.json"
	significanceName, samplesName     = "significance.fits", "samples.fits"
	responseName                      = "beam.fits"
	polarisedName, angleName          = "polarised-intensity.fits", "polarisation-angle.fits"
	sourcesName, correctedSourcesName = "sources.txt", "sources-pb.txt"
)

// product is a file, PREFIX-NAME, that a single image or a cube may have.
type product struct {
	name      string
	wanted    func(s Settings) bool
	corrected bool // it needs the primary beam

	// At most one of these is set. An image's beam is zero unless it is per beam.
	image   func(r *Result) (*sky.Image, sky.Beam)
	index   func(s *Spectra) *sky.Image
	subband func(b *Subband) *sky.Image
}

var allProducts = []product{
	{name: "dirty.fits", wanted: always, image: func(r *Result) (*sky.Image, sky.Beam) { return r.Dirty, r.FittedBeam }},
	{name: "psf.fits", wanted: always, image: func(r *Result) (*sky.Image, sky.Beam) { return r.PSF, r.FittedBeam }},
	{name: "model.fits", wanted: Settings.deconvolves, image: func(r *Result) (*sky.Image, sky.Beam) { return r.Final().Model, sky.Beam{} }},
	{name: "residual.fits", wanted: Settings.deconvolves, image: func(r *Result) (*sky.Image, sky.Beam) { return r.Final().Residual, r.FittedBeam }},
	{name: "image.fits", wanted: Settings.deconvolves, image: func(r *Result) (*sky.Image, sky.Beam) { return r.Final().Image, r.Beam }},

	{name: "model-std.fits", wanted: Settings.Diffusion, image: func(r *Result) (*sky.Image, sky.Beam) { return r.Final().ModelStd, sky.Beam{} }},
	{name: "image-std.fits", wanted: Settings.Diffusion, image: func(r *Result) (*sky.Image, sky.Beam) { return r.Final().ImageStd, r.Beam }},
	{name: significanceName, wanted: Settings.Diffusion, image: func(r *Result) (*sky.Image, sky.Beam) { return r.Final().Significance(), r.Beam }},
	{name: "clean-model.fits", wanted: Settings.Diffusion, image: func(r *Result) (*sky.Image, sky.Beam) { return r.Reconstructions[0].Model, sky.Beam{} }},
	{name: "clean-residual.fits", wanted: Settings.Diffusion, image: func(r *Result) (*sky.Image, sky.Beam) { return r.Reconstructions[0].Residual, r.FittedBeam }},
	{name: "clean-image.fits", wanted: Settings.Diffusion, image: func(r *Result) (*sky.Image, sky.Beam) { return r.Reconstructions[0].Image, r.Beam }},
	{name: samplesName, wanted: func(s Settings) bool { return s.SaveSamples && s.Diffusion() }},

	{name: responseName, wanted: always, corrected: true, image: func(r *Result) (*sky.Image, sky.Beam) { return r.Response.Image, sky.Beam{} }},
	{name: "model-pb.fits", wanted: Settings.deconvolves, corrected: true, image: func(r *Result) (*sky.Image, sky.Beam) { return r.Response.Correct(r.Final().Model), sky.Beam{} }},
	{name: "image-pb.fits", wanted: Settings.deconvolves, corrected: true, image: func(r *Result) (*sky.Image, sky.Beam) { return r.Response.Correct(r.Final().Image), r.Beam }},
	{name: "image-std-pb.fits", wanted: Settings.Diffusion, corrected: true, image: func(r *Result) (*sky.Image, sky.Beam) { return r.Response.Correct(r.Final().ImageStd), r.Beam }},

	{name: polarisedName, wanted: Settings.hasLinearPolarisation},
	{name: angleName, wanted: Settings.hasLinearPolarisation},

	{name: "subband-dirty.fits", wanted: func(s Settings) bool { return s.JoinChannels && !s.deconvolves() }, subband: func(b *Subband) *sky.Image { return b.Image }},
	{name: "subband-model.fits", wanted: Settings.cleansJointly, subband: func(b *Subband) *sky.Image { return b.Model }},
	{name: "subband-image.fits", wanted: Settings.cleansJointly, subband: func(b *Subband) *sky.Image { return b.Image }},
	{name: "spectral-index.fits", wanted: Settings.hasIndex, index: func(s *Spectra) *sky.Image { return s.Index }},
	{name: "spectral-index-std.fits", wanted: Settings.hasIndex, index: func(s *Spectra) *sky.Image { return s.IndexStd }},
	{name: "spectral-index-pb.fits", wanted: Settings.hasIndex, corrected: true, index: func(s *Spectra) *sky.Image { return s.CorrectedIndex }},

	{name: sourcesName, wanted: func(s Settings) bool { return s.SaveSourceList }},
	{name: correctedSourcesName, wanted: func(s Settings) bool { return s.SaveSourceList }, corrected: true},
	{name: gainsName, wanted: func(s Settings) bool { return s.Selfcal }},
	{name: calibratedName, wanted: func(s Settings) bool { return s.Selfcal }},
	{name: previewName, wanted: always},
	{name: summaryName, wanted: always},
}

func always(Settings) bool { return true }

func (s Settings) deconvolves() bool { return s.Method != "dirty" }

func (s Settings) cleansJointly() bool { return s.JoinChannels && s.deconvolves() }

func (s Settings) hasIndex() bool { return s.cleansJointly() && s.stokes()[0] == uvdata.StokesI }

func (s Settings) hasLinearPolarisation() bool {
	stokes := s.stokes()
	return s.deconvolves() && slices.Contains(stokes, uvdata.StokesQ) && slices.Contains(stokes, uvdata.StokesU)
}

// pick returns a product's image as it is written, blank beyond a mosaic's edge
// if it is per beam. It is nil if the method gave none.
func (p product) pick(r *Result) (*sky.Image, sky.Beam) {
	image, beam := p.image(r)
	if image != nil && image != r.PSF && beam != (sky.Beam{}) {
		image = r.Response.blanked(image)
	}
	return image, beam
}

// unit is that of a product's image, given its beam.
func (p product) unit(beam sky.Beam) string {
	switch {
	case p.name == responseName || p.name == significanceName:
		return ""
	case beam == sky.Beam{}:
		return fits.JyPerPixel
	}
	return fits.JyPerBeam
}

// isRestored tells the products that carry the restoring beam from those with the fitted one.
func isRestored(name string) bool { return strings.Contains(name, "image") }

func productPath(prefix, name string) string { return prefix + "-" + name }

// productStamp is the line of HISTORY that says which product a file is.
func productStamp(name string) string { return "visage product: " + name }

// isAt asks the file itself, because its name proves nothing:
// m87-clean-image.fits may be the user's own, or the image of the prefix m87-clean.
func (p product) isAt(path string) bool {
	switch p.name {
	case sourcesName, correctedSourcesName:
		return isSourceList(path)
	case gainsName:
		return isGainTable(path)
	}
	file, err := fits.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	for hdu, err := range file.HDUs() {
		return err == nil && slices.Contains(hdu.History, productStamp(p.name))
	}
	return false
}

// productSet is the products of a run.
type productSet struct {
	settings Settings
	response bool // the primary beam is known
}

func (s productSet) has(p product) bool { return p.wanted(s.settings) && (s.response || !p.corrected) }

func (s productSet) paths(prefix string) (written, stale []string) {
	for _, p := range allProducts {
		if path := productPath(prefix, p.name); s.has(p) {
			written = append(written, path)
		} else if p.isAt(path) {
			stale = append(stale, path)
		}
	}
	return written, stale
}

// write stores all of the set and removes the stale products, or changes nothing.
func (s productSet) write(ctx context.Context, prefix string, overwrite bool, fill func(io.Writer, product) error) error {
	var files []atomicfile.File
	for _, p := range allProducts {
		if s.has(p) {
			files = append(files, atomicfile.File{Path: productPath(prefix, p.name), Fill: func(w io.Writer) error { return fill(w, p) }})
		}
	}
	_, stale := s.paths(prefix)
	return atomicfile.WriteAll(ctx, overwrite, files, stale...)
}

// ProductPaths lists the files that a run with these settings may write, and the
// stale ones: those that an earlier run by another method left under the same
// prefix, and that would pass for new.
func ProductPaths(prefix string, s Settings) (written, stale []string) {
	return productSet{s, true}.paths(prefix)
}
