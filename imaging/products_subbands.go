package imaging

import (
	"io"
	"strings"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/fits"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// writeSubbands writes a product of a run of Stokes I alone.
func (s *Spectra) writeSubbands(w io.Writer, p product, meta fits.Meta, common bool) error {
	planes := make([]*Subband, s.Axis.Planes)
	own := make([]sky.Beam, len(planes))
	for b, band := range s.Subbands {
		planes[band.Plane], own[band.Plane] = &s.Subbands[b], band.Beam
	}
	shape := fits.CubeShape{Grid: s.Subbands[0].Image.Grid, Stokes: []int{int(uvdata.StokesI)}}
	return p.streamSubbands(w, shape, meta, s.Axis, own, common, func(index int) (*sky.Image, error) {
		if planes[index] == nil {
			return blank(sky.NewImage(shape.Grid)), nil
		}
		return p.subband(planes[index]).Clone(), nil
	})
}

// streamSubbands writes a cube of planes that have their own beams, or none if they are blank.
func (p product) streamSubbands(w io.Writer, shape fits.CubeShape, meta fits.Meta, axis uvdata.Axis, own []sky.Beam, common bool, read func(index int) (*sky.Image, error)) error {
	shape.Channels, meta.Frequency, meta.Bandwidth, meta.Unit = axis.Planes, axis.Centre(0), axis.Step, fits.JyPerBeam
	switch {
	case isRestored(p.name):
		shape.Beams = sharedBeams(own, axis.Planes, common)
	case strings.Contains(p.name, "model"):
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
