package imaging

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/fits"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// Model is a sky from a FITS image, ready to predict from.
type Model struct {
	Flux sky.Flux
	// Smoothed says that the image holds the sky convolved with a beam, as a restored image does.
	Smoothed bool

	cube   *fits.Cube
	pixels *sky.Image // in Jy/pixel
}

// NewModel takes the Stokes I plane of an image, which needs units and equatorial coordinates.
func NewModel(cube *fits.Cube) (*Model, error) {
	plane, err := cube.Plane()
	if err != nil {
		return nil, err
	}
	factor, smoothed, err := cube.FluxPerPixel()
	if err = cmp.Or(err, cube.CheckPlaced()); err != nil {
		return nil, err
	}
	pixels := fits.Scaled(plane, factor)
	return &Model{Flux: clean.Flux(pixels), Smoothed: smoothed, cube: cube, pixels: pixels}, nil
}

// Prediction is a model's visibilities at the samples of some data.
type Prediction struct {
	// Model and Residual, the data minus the model, share the data's rows and weights.
	Model, Residual *uvdata.Set
	// ChiSquared is the mean of weight·residual² over the real and imaginary
	// parts, with the data's own weights, and DataChiSquared that of an empty model.
	ChiSquared, DataChiSquared float64
	Warnings                   []string
}

// Predict returns the visibilities of the model, with each pixel a point source
// at its own position on the sky and the same at every frequency. The model's
// grid, projection and reference pixel need not be the data's.
func (m *Model) Predict(ctx context.Context, data *uvdata.Set) (*Prediction, error) {
	centre := data.Field.Centre
	if !centre.SameFrame(m.cube.Centre) {
		return nil, fmt.Errorf("the model is in %s coordinates and the data in %s; regrid the model to the data's frame", m.cube.Centre.FrameName(), centre.FrameName())
	}
	coverage, err := measureCoverage(data)
	if err != nil {
		return nil, err
	}
	if err := m.checkInField(data, coverage); err != nil {
		return nil, err
	}
	facets, err := m.facets(centre, math.Hypot(coverage.longest, coverage.deepest))
	if err != nil {
		return nil, err
	}
	p := &Prediction{Model: blankCopy(data), Residual: blankCopy(data), Warnings: m.warnings(data)}
	for _, f := range facets {
		if err := f.addTo(ctx, p.Model.Bands, m.pixels); err != nil {
			return nil, err
		}
	}
	if p.subtract(data); math.IsNaN(p.ChiSquared) || math.IsInf(p.ChiSquared, 0) {
		return nil, errors.New("the visibilities overflow: check the model's values and units")
	}
	return p, nil
}

// checkInField refuses a model of some other part of the sky.
func (m *Model) checkInField(data *uvdata.Set, c coverage) error {
	limit, _ := c.fieldLimit(data)
	x, y, ok := m.cube.Pixel(data.Field.Centre)
	outside := math.Hypot(max(0, -x, x-float64(m.pixels.Width)), max(0, -y, y-float64(m.pixels.Height))) * float64(m.pixels.Cell)
	// Where the data do not say how far they see, they see no farther than this many fringes.
	const mostFringes = 1e5
	if ok && outside <= min(3*limit, mostFringes/c.longest) {
		return nil
	}
	middle, _ := m.cube.Locate(float64(m.pixels.Width/2), float64(m.pixels.Height/2))
	return fmt.Errorf("the model lies at %s, %s from the phase centre at %s and outside the data's field; check the field, and give --phase-centre for a table that has none",
		middle, data.Field.Centre.Separation(middle), data.Field.Centre)
}

func (m *Model) warnings(data *uvdata.Set) (warnings []string) {
	if m.Smoothed {
		advice := "give the model image, in Jy/pixel"
		if m.cube.HasComponents {
			advice = "give --components to use the CLEAN components that the file holds"
		}
		warnings = append(warnings, fmt.Sprintf("the image is in %s, so it is the sky smoothed by a beam, and its visibilities are too weak on long baselines: %s", m.cube.Unit, advice))
	}
	if centre, width := data.Spectrum(); m.cube.Frequency > 1 && math.Abs(m.cube.Frequency-centre) > max(width/2, centre/20) {
		warnings = append(warnings, fmt.Sprintf("the model is for %s and the data at %s; its flux is used unchanged", sky.Frequency(m.cube.Frequency), sky.Frequency(centre)))
	}
	if emission(m.pixels, image.Rect(0, 0, m.pixels.Width, m.pixels.Height)).Empty() {
		warnings = append(warnings, "the model is empty")
	}
	return warnings
}

// blankCopy returns a set with the same rows and weights, and visibilities of zero.
func blankCopy(data *uvdata.Set) *uvdata.Set {
	blank := *data
	blank.Bands = slices.Clone(data.Bands)
	for b, band := range blank.Bands {
		blank.Bands[b].Vis = make([]complex64, len(band.Vis))
	}
	return &blank
}

func (p *Prediction) subtract(data *uvdata.Set) {
	power := func(v complex64) float64 {
		return float64(real(v))*float64(real(v)) + float64(imag(v))*float64(imag(v))
	}
	samples := 0.0
	for b, band := range data.Bands {
		model, residual := p.Model.Bands[b].Vis, p.Residual.Bands[b].Vis
		for i, weight := range band.Weight {
			if weight > 0 {
				residual[i] = band.Vis[i] - model[i]
				p.ChiSquared += float64(weight) * power(residual[i])
				p.DataChiSquared += float64(weight) * power(band.Vis[i])
				samples += 2
			}
		}
	}
	p.ChiSquared, p.DataChiSquared = p.ChiSquared/samples, p.DataChiSquared/samples
}
