package imaging

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/fits"
	"github.com/visage/visage/internal/atomicfile"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// assembly is a cube whose planes are all on disk.
type assembly struct {
	*Cube
	planes []*plane
	beams  []sky.Beam // of each plane's restored images, in the products
}

// Paths is Products.Paths for the cube.
func (c *Cube) Paths(prefix string) (written, stale []string) { return c.set().paths(prefix) }

func (c *Cube) set() productSet {
	s := c.Settings
	s.Method = c.planeSettings(0).Method // the prior serves Stokes I alone
	return productSet{s, c.Dishes != nil}
}

// Assemble writes the products under prefix, as Products.Write does, from the
// planes that ImagePlanes left in folder. It needs neither the inputs nor more
// than a few planes in memory.
func (c *Cube) Assemble(ctx context.Context, folder, prefix string, overwrite bool) (*CubeSummary, error) {
	a := &assembly{Cube: c, planes: make([]*plane, c.Planes())}
	for index := range a.planes {
		var err error
		if a.planes[index], err = c.openPlane(folder, index); err != nil {
			return nil, err
		}
	}
	if !slices.ContainsFunc(a.planes, (*plane).hasData) {
		return nil, errors.New("every plane of the cube is blank; check the flags and the selection")
	}
	for _, p := range a.planes {
		a.beams = append(a.beams, p.Beam)
	}
	a.beams = sharedBeams(a.beams, c.Axis.Planes, c.Settings.CommonBeam)
	summary := a.summary()
	return summary, c.set().write(ctx, prefix, overwrite, func(w io.Writer, p product) error { return a.write(w, p, summary) })
}

func (p *plane) hasData() bool { return len(p.Layers) > 0 }

// sharedBeams gives all Stokes parameters of a channel one beam, so that their
// ratios mean something, or all planes one. A blank plane's own beam is zero.
func sharedBeams(own []sky.Beam, channels int, common bool) []sky.Beam {
	if common {
		channels = 1
	}
	groups := make([][]sky.Beam, channels)
	for index, beam := range own {
		if beam != (sky.Beam{}) {
			groups[index%channels] = append(groups[index%channels], beam)
		}
	}
	beams := make([]sky.Beam, len(own))
	for index := range beams {
		if beams[index] = beams[index%channels]; index < channels {
			beams[index] = sky.CommonBeam(groups[index]...)
		}
	}
	fillBeams(beams)
	return beams
}

// fillBeams gives each blank plane a neighbour's beam, since readers refuse one of no size.
func fillBeams(beams []sky.Beam) {
	known := slices.IndexFunc(beams, func(b sky.Beam) bool { return b != sky.Beam{} })
	for i := 0; known >= 0 && i < len(beams); i++ {
		if beams[i] != (sky.Beam{}) {
			known = i
		}
		beams[i] = beams[known]
	}
}

func (a *assembly) write(w io.Writer, p product, summary *CubeSummary) error {
	switch {
	case p.name == summaryName:
		return atomicfile.JSON(summary)(w)
	case p.name == previewName:
		figure, err := a.preview()
		if err != nil {
			return err
		}
		return figure.WritePNG(w)
	case p.name == polarisedName || p.name == angleName:
		return a.writePolarisation(w, p.name)
	case p.image == nil:
		return a.writeSpectral(w, p)
	}
	shape, meta := a.header(p.name, a.Stokes)
	shape.Beams = a.beamsOf(p.name)
	meta.Unit = p.unit(shape.Beams[0])
	// The correction comes after any smoothing, which wants the noise flat and no blank rim.
	image, source := sky.NewImage(a.Grid), strings.Replace(p.name, "-pb.", ".", 1)
	var response *Response
	if source != p.name {
		response = &Response{Image: sky.NewImage(a.Grid), Limit: a.Settings.PrimaryBeamLimit}
	}
	return fits.StreamCube(w, shape, meta, func(index int) (*sky.Image, error) {
		if err := a.read(image, source, index); err != nil || response == nil {
			return image, err
		}
		err := a.read(response.Image, responseName, index)
		return response.Correct(image), err
	})
}

// writeSpectral writes the spectral index, which is of Stokes I, or the sub-bands of every Stokes parameter.
func (a *assembly) writeSpectral(w io.Writer, product product) error {
	shape, meta := a.header(product.name, a.Stokes)
	image, count := sky.NewImage(a.Grid), a.Subbands.Planes
	if p := a.planes[0]; product.index != nil {
		meta.Beam = a.beamsOf(product.name)[0]
		return errors.Join(p.read(image, p.find(product.name)), fits.WriteImage(w, image, meta))
	}
	own, layers := make([]sky.Beam, len(a.planes)*count), make([]int, len(a.planes)*count)
	for index := range own {
		p := a.planes[index/count]
		if layers[index] = p.find(subbandLayer(product.name, index%count)); layers[index] >= 0 {
			own[index] = p.Layers[layers[index]].Beam
		}
	}
	return product.streamSubbands(w, shape, meta, a.Subbands, own, a.Settings.CommonBeam, func(index int) (*sky.Image, error) {
		return image, a.planes[index/count].read(image, layers[index])
	})
}

func (a *assembly) header(product string, stokes []uvdata.Product) (fits.CubeShape, fits.Meta) {
	c := a.Cube
	shape, meta := fits.CubeShape{Grid: c.Grid, Channels: c.Axis.Planes, Velocity: c.HasVelocities()}, c.Meta
	if c.Settings.JoinChannels && a.planes[0].hasData() {
		meta.Frequency = a.planes[0].Summary.MeanFrequency
	}
	for _, parameter := range stokes {
		shape.Stokes = append(shape.Stokes, int(parameter))
	}
	meta.History = slices.Concat([]string{productStamp(product)}, meta.History, []string{"imaged by: " + strings.Join(a.methods(), ", ")})
	return shape, meta
}

// methods lists those whose images were kept, which may differ from plane to plane.
func (a *assembly) methods() (names []string) {
	for _, p := range a.planes {
		if name := cmp.Or(p.Summary.Final().Method, "dirty"); p.hasData() && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func (a *assembly) beamsOf(product string) []sky.Beam {
	if isRestored(product) {
		return a.beams
	}
	beams := make([]sky.Beam, len(a.planes))
	for index, p := range a.planes {
		if layer := p.find(product); layer >= 0 {
			beams[index] = p.Layers[layer].Beam
		}
	}
	fillBeams(beams)
	return beams
}

// read fills image with a plane as the product holds it.
func (a *assembly) read(image *sky.Image, product string, index int) error {
	p := a.planes[index]
	layer := p.find(product)
	err := p.read(image, layer)
	if err == nil && layer >= 0 && isRestored(product) {
		clean.Smooth(image, p.Beam, a.beams[index])
	}
	return err
}
