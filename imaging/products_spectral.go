package imaging

import (
	"io"
	"slices"
	"strings"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/fits"
	"github.com/visage/visage/imaging/report"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// subbandPrefix starts the name of a product that has a plane for each sub-band.
const subbandPrefix = "subband-"

// spectralProduct is a file that comes of polarisation, of sub-bands or of a list of components.
type spectralProduct struct {
	name      string
	wanted    func(s Settings) bool
	corrected bool // it needs the primary beam
	// At most one of these is set.
	index   func(s *Spectra) *sky.Image
	subband func(b *Subband) *sky.Image
}

var spectralProducts = []spectralProduct{
	{name: polarisedName, wanted: Settings.hasLinearPolarisation},
	{name: angleName, wanted: Settings.hasLinearPolarisation},
	{name: subbandPrefix + "dirty.fits", wanted: func(s Settings) bool { return s.JoinChannels && !s.cleansJointly() }, subband: func(b *Subband) *sky.Image { return b.Image }},
	{name: subbandPrefix + "model.fits", wanted: Settings.cleansJointly, subband: func(b *Subband) *sky.Image { return b.Model }},
	{name: subbandPrefix + "image.fits", wanted: Settings.cleansJointly, subband: func(b *Subband) *sky.Image { return b.Image }},
	{name: "spectral-index.fits", wanted: Settings.hasIndex, index: func(s *Spectra) *sky.Image { return s.Index }},
	{name: "spectral-index-std.fits", wanted: Settings.hasIndex, index: func(s *Spectra) *sky.Image { return s.IndexStd }},
	{name: "spectral-index-pb.fits", wanted: Settings.hasIndex, corrected: true, index: func(s *Spectra) *sky.Image { return s.CorrectedIndex }},
	{name: sourcesName, wanted: func(s Settings) bool { return s.SaveSourceList }},
	{name: correctedSourcesName, wanted: func(s Settings) bool { return s.SaveSourceList }, corrected: true},
}

func (s Settings) cleansJointly() bool { return s.JoinChannels && s.depth() >= cleanDepth }

func (s Settings) hasIndex() bool { return s.cleansJointly() && s.stokes()[0] == uvdata.StokesI }

// spectralPaths is productPaths for spectralProducts.
func spectralPaths(prefix string, s Settings, response bool) (written, stale []string) {
	for _, product := range spectralProducts {
		if path := productPath(prefix, product.name); product.wanted(s) && (response || !product.corrected) {
			written = append(written, path)
		} else if isProduct(path, product.name) || strings.HasSuffix(path, ".txt") && isSourceList(path) {
			stale = append(stale, path)
		}
	}
	return written, stale
}

// write is for a run of Stokes I alone.
func (product spectralProduct) write(w io.Writer, p Products) error {
	spectra, meta := p.Result.Spectra, p.meta()
	meta.History = slices.Concat([]string{productStamp(product.name)}, meta.History)
	switch {
	case product.index != nil:
		meta.Beam = spectra.commonBeam()
		return fits.WriteImage(w, product.index(spectra), meta)
	case product.subband == nil:
		return p.writeSources(w, product.corrected)
	}
	planes := make([]*Subband, spectra.Axis.Planes)
	own := make([]sky.Beam, len(planes))
	for b, band := range spectra.Subbands {
		planes[band.Plane], own[band.Plane] = &spectra.Subbands[b], band.Beam
	}
	shape := fits.CubeShape{Grid: p.Result.Grid, Stokes: []int{int(uvdata.StokesI)}}
	return product.writeSubbands(w, shape, meta, spectra.Axis, own, p.Settings.CommonBeam, func(index int) (*sky.Image, error) {
		if planes[index] == nil {
			return blank(sky.NewImage(shape.Grid)), nil
		}
		return product.subband(planes[index]).Clone(), nil
	})
}

// writeSubbands writes a cube of planes that have their own beams, or none if they are blank.
func (product spectralProduct) writeSubbands(w io.Writer, shape fits.CubeShape, meta fits.Meta, axis uvdata.Axis, own []sky.Beam, common bool, read func(index int) (*sky.Image, error)) error {
	shape.Channels, meta.Frequency, meta.Bandwidth, meta.Unit = axis.Planes, axis.Centre(0), axis.Step, fits.JyPerBeam
	switch {
	case isRestored(product.name):
		shape.Beams = sharedBeams(own, axis.Planes, common)
	case strings.Contains(product.name, "model"):
		meta.Unit = fits.JyPerPixel
	default:
		shape.Beams = sharedBeams(own, len(own), false)
	}
	return fits.StreamCube(w, shape, meta, func(index int) (*sky.Image, error) {
		image, err := read(index)
		if err == nil && shape.Beams != nil && own[index] != (sky.Beam{}) {
			clean.Smooth(image, own[index], shape.Beams[index])
		}
		return image, err
	})
}

// commonBeam is that of the spectral index.
func (s *Spectra) commonBeam() sky.Beam {
	var beams []sky.Beam
	for _, band := range s.Subbands {
		beams = append(beams, band.Beam)
	}
	return sky.CommonBeam(beams...)
}

// SubbandSummary holds the numbers of a Subband.
type SubbandSummary struct {
	Plane       int         `json:"channel"`
	Frequency   float64     `json:"mean_frequency_hz"`
	Weight      float64     `json:"weight"`
	Beam        BeamSummary `json:"beam"`
	Flux        float64     `json:"flux_jy"`
	ResidualRMS float64     `json:"residual_rms_jy_per_beam"`
}

func (s *Spectra) summary() (list []SubbandSummary) {
	for i := 0; s != nil && i < len(s.Subbands); i++ {
		band := s.Subbands[i]
		entry := SubbandSummary{Plane: band.Plane, Frequency: band.Frequency, Weight: band.Weight, Beam: SummariseBeam(band.Beam)}
		if entry.ResidualRMS, _ = clean.Measure(band.Residual); band.Model != nil {
			entry.Flux = float64(clean.Flux(band.Model))
		}
		list = append(list, entry)
	}
	return list
}

// withIndex adds the spectral index, if there is one, to the first row of a preview.
func (s *Spectra) withIndex(rows [][]report.Panel) [][]report.Panel {
	if s != nil && s.Index != nil {
		const reach = 2
		panel := report.Panel{Title: "Spectral index", Note: "as the dishes see it", Image: s.Index, Scale: report.Residual(reach / 5.0), Beam: s.commonBeam()}
		if s.CorrectedIndex != nil {
			panel.Image, panel.Note = s.CorrectedIndex, "corrected for the primary beam"
		}
		rows[0] = append(rows[0], panel)
	}
	return rows
}
