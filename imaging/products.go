package imaging

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/internal/atomicfile"
	"github.com/visage/visage/internal/memory"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// Products is a finished run, ready to be written as files named PREFIX-NAME.
type Products struct {
	Inputs    []string         // the files that Data came from, for the record
	Selection uvdata.Selection // and the part of them
	Data      *uvdata.Set
	Settings  Settings
	Result    *Result
}

const (
	previewName = "preview.png"
	summaryName = "summary.json"
)

// depth is how far a method goes; each writes the products of those before it.
type depth int

const (
	dirtyDepth depth = iota
	cleanDepth
	diffusionDepth
)

func (s Settings) depth() depth {
	switch {
	case s.Diffusion():
		return diffusionDepth
	case s.Method == "dirty":
		return dirtyDepth
	}
	return cleanDepth
}

// imageProduct is one FITS file. Its beam is zero if it is in Jy/pixel.
type imageProduct struct {
	name  string
	depth depth
	pick  func(r *Result) (*sky.Image, sky.Beam)
}

var imageProducts = []imageProduct{
	{"dirty.fits", dirtyDepth, func(r *Result) (*sky.Image, sky.Beam) { return r.Dirty, r.FittedBeam }},
	{"psf.fits", dirtyDepth, func(r *Result) (*sky.Image, sky.Beam) { return r.PSF, r.FittedBeam }},
	{"model.fits", cleanDepth, func(r *Result) (*sky.Image, sky.Beam) { return r.Final().Model, sky.Beam{} }},
	{"residual.fits", cleanDepth, func(r *Result) (*sky.Image, sky.Beam) { return r.Final().Residual, r.FittedBeam }},
	{"image.fits", cleanDepth, func(r *Result) (*sky.Image, sky.Beam) { return r.Final().Image, r.Beam }},
	{"model-std.fits", diffusionDepth, func(r *Result) (*sky.Image, sky.Beam) { return r.Final().ModelStd, sky.Beam{} }},
	{"image-std.fits", diffusionDepth, func(r *Result) (*sky.Image, sky.Beam) { return r.Final().ImageStd, r.Beam }},
	{significanceName, diffusionDepth, func(r *Result) (*sky.Image, sky.Beam) { return r.Final().Significance(), r.Beam }},
	{"clean-model.fits", diffusionDepth, func(r *Result) (*sky.Image, sky.Beam) { return r.Reconstructions[0].Model, sky.Beam{} }},
	{"clean-residual.fits", diffusionDepth, func(r *Result) (*sky.Image, sky.Beam) { return r.Reconstructions[0].Residual, r.FittedBeam }},
	{"clean-image.fits", diffusionDepth, func(r *Result) (*sky.Image, sky.Beam) { return r.Reconstructions[0].Image, r.Beam }},
}

func productPath(prefix, name string) string { return prefix + "-" + name }

// ProductPaths lists the files that a run with these settings writes, and the
// stale ones: those that an earlier run by another method left under the same
// prefix, and that would pass for new.
func ProductPaths(prefix string, s Settings) (written, stale []string) {
	return productPaths(prefix, s, false)
}

// productPaths adds ResponsePaths to those written if there is a response.
func productPaths(prefix string, s Settings, response bool) (written, stale []string) {
	for i, product := range slices.Concat(imageProducts, responseProducts) {
		if path := productPath(prefix, product.name); product.depth <= s.depth() && (response || i < len(imageProducts)) {
			written = append(written, path)
		} else if isProduct(path, product.name) {
			stale = append(stale, path)
		}
	}
	more, outdated := spectralPaths(prefix, s, response)
	written, stale = append(written, more...), append(stale, outdated...)
	if path := productPath(prefix, samplesName); s.SaveSamples && s.Diffusion() {
		written = append(written, path)
	} else if isProduct(path, samplesName) {
		stale = append(stale, path)
	}
	more, outdated = calibrationPaths(prefix, s)
	written, stale = append(written, more...), append(stale, outdated...)
	return append(written, productPath(prefix, previewName), productPath(prefix, summaryName)), stale
}

// Paths is ProductPaths for the method whose image was kept, and any ResponsePaths.
func (p Products) Paths(prefix string) (written, stale []string) {
	return productPaths(prefix, p.achieved(), p.Result.Response != nil)
}

func (p Products) achieved() Settings {
	s := p.Settings
	if final := p.Result.Final(); final != nil {
		s.Method = final.Method
	}
	return s
}

// productStamp is the line of HISTORY that says which product a file is.
func productStamp(name string) string { return "visage product: " + name }

// isProduct asks the file itself, because its name proves nothing:
// m87-clean-image.fits may be the user's own, or the image of the prefix m87-clean.
func isProduct(path, name string) bool {
	file, err := fits.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	for hdu, err := range file.HDUs() {
		return err == nil && slices.Contains(hdu.History, productStamp(name))
	}
	return false
}

// Write stores all products under prefix, or none if it fails. With overwrite
// it replaces existing ones and removes stale ones; without, either is an
// error that matches fs.ErrExist.
func (p Products) Write(ctx context.Context, prefix string, overwrite bool) error {
	memory.Trim()
	written, stale := p.Paths(prefix)
	if err := atomicfile.Check(overwrite, slices.Concat(written, stale)...); err != nil {
		return err
	}
	files := atomicfile.Group{Overwrite: overwrite}
	defer files.Discard()
	var writers errgroup.Group
	stage := func(name string, fill func(io.Writer) error) {
		writers.Go(func() error { return files.Stage(productPath(prefix, name), fill) })
	}
	if slices.Contains(written, productPath(prefix, samplesName)) {
		stage(samplesName, p.writeSamples)
	}
	stage(previewName, p.Preview().WritePNG)
	stage(summaryName, p.writeSummary)
	p.stageCalibration(stage)
	meta := p.meta()
	for _, product := range slices.Concat(imageProducts, responseProducts) {
		if slices.Contains(written, productPath(prefix, product.name)) {
			stage(product.name, func(w io.Writer) error { return product.write(w, p.Result, meta) })
		}
	}
	for _, product := range spectralProducts {
		if slices.Contains(written, productPath(prefix, product.name)) {
			stage(product.name, func(w io.Writer) error { return product.write(w, p) })
		}
	}
	if err := writers.Wait(); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	files.Remove(stale...)
	return files.Commit()
}

func (product imageProduct) write(w io.Writer, r *Result, meta fits.Meta) error {
	image, beam := product.pick(r)
	if image == nil {
		return fmt.Errorf("the method gave no %s", product.name)
	}
	meta.Beam, meta.Unit = beam, fits.JyPerBeam
	if beam == (sky.Beam{}) {
		meta.Unit = fits.JyPerPixel
	}
	if product.name == responseName || product.name == significanceName {
		meta.Unit = ""
	}
	if image != r.PSF && beam != (sky.Beam{}) {
		image = r.Response.blanked(image)
	}
	meta.History = slices.Concat([]string{productStamp(product.name)}, meta.History)
	return fits.WriteImage(w, image, meta)
}

func (p Products) writeSummary(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(p.Summary())
}
