package imaging

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/gridding"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// maxSubbands bounds what is cleaned jointly, since all of it is in memory at once.
const maxSubbands = 256

// Spectra is what Settings.JoinChannels adds to a Result.
type Spectra struct {
	Axis     uvdata.Axis
	Subbands []Subband // those that have data
	// Frequency, in Hz, is the weighted mean of the sub-bands', as the result's
	// images are of their images.
	Frequency float64
	// Index is α in S ∝ ν^α, and blank where the emission is faint. CorrectedIndex
	// allows for the primary beam, and is nil where that is not known. All three
	// are nil if the method is "dirty".
	Index, IndexStd, CorrectedIndex *sky.Image
}

// Subband is one part of a band, as CLEAN left it.
type Subband struct {
	Plane     int     // on the axis
	Frequency float64 // the weighted mean of its visibilities', in Hz
	Weight    float64 // its share of the result's images
	Beam      sky.Beam
	// Image is the model convolved with the beam, plus the residual. If the method
	// is "dirty", Model is nil and Image is the dirty image.
	Model, Residual, Image *sky.Image
	Response               *Response // may be nil
}

// joinSubbands is makeDirty and findResponse for a job whose operator is a sum over sub-bands.
func (j *job) joinSubbands(ctx context.Context) (err error) {
	axis := j.settings.cube.subbands
	if axis.Planes == 0 {
		if axis, err = j.settings.subbandAxis(j.data.Channels()); err != nil {
			return err
		}
	}
	s, joined := j.settings, &subbandOperator{bands: len(j.data.Bands), spectra: &spectralModel{}}
	s.JoinChannels, s.SaveSourceList, s.Mask, s.cube.grid = false, false, "", j.Grid
	s.forRun, j.Spectra = false, &Spectra{Axis: axis}
	for plane := range axis.Planes {
		j.progress.Report("gridding", plane, axis.Planes)
		data, origins := j.data.Between(axis.Range(plane, plane+1))
		if len(data.Bands) == 0 {
			continue
		}
		part, err := newJob(ctx, data, s, nil)
		if err != nil {
			return fmt.Errorf("sub-band %d: %w", plane, err)
		}
		j.parts, joined.parts, joined.origins = append(j.parts, part), append(joined.parts, part.operator), append(joined.origins, origins)
		j.Spectra.Subbands = append(j.Spectra.Subbands, Subband{
			Plane: plane, Frequency: meanFrequency(data), Beam: part.Beam, Residual: part.Dirty, Image: part.Dirty, Response: part.Response,
		})
	}
	j.progress.Report("gridding", axis.Planes, axis.Planes)
	if len(j.parts) < max(2, s.FitSpectralPol) {
		return fmt.Errorf("only %d of the %d sub-bands hold usable visibilities, too few to join or to fit; select a wider band, or raise channels-out", len(j.parts), axis.Planes)
	}
	joined.weigh(s.Weight == "natural")
	for b, weight := range joined.weights {
		j.Spectra.Subbands[b].Weight = weight
		j.Spectra.Frequency += weight * j.Spectra.Subbands[b].Frequency
	}
	j.operator = joined
	j.Dirty, j.PSF = j.meanOfParts(func(p *job) *sky.Image { return p.Dirty }), j.meanOfParts(func(p *job) *sky.Image { return p.PSF })
	j.FittedBeam = clean.FitBeam(j.PSF)
	if first := j.parts[0].Response; first != nil {
		response := j.meanOfParts(func(p *job) *sky.Image { return p.Response.Image })
		j.Response = &Response{Image: response, Limit: first.Limit, Mosaic: slices.ContainsFunc(j.parts, func(p *job) bool { return p.Response.Mosaic })}
	}
	return j.maskBeyondMosaic()
}

func (s Settings) subbandAxis(channels []uvdata.Channel) (uvdata.Axis, error) {
	axis, err := uvdata.NewAxis(channels, max(0, int(s.ChannelsOut)))
	if err == nil && axis.Planes > maxSubbands {
		err = fmt.Errorf("%d sub-bands are too many to join; give channels-out a number up to %d, such as 8", axis.Planes, maxSubbands)
	}
	return axis, err
}

func (j *job) joined() *subbandOperator { return j.operator.(*subbandOperator) }

func (j *job) meanOfParts(pick func(part *job) *sky.Image) *sky.Image {
	images := make([]*sky.Image, len(j.parts))
	for b, part := range j.parts {
		images[b] = pick(part)
	}
	return clean.Mean(images, j.joined().weights)
}

// deconvolveJointly is deconvolve for a job with sub-bands, or one that lists its components.
func (j *job) deconvolveJointly(ctx context.Context, psf *sky.Image, settings clean.Settings) (*clean.Result, gridding.Fit, error) {
	if j.settings.cube.rotates && j.parts != nil {
		return j.deconvolveApart(ctx, len(settings.Scales) > 0)
	}
	joined, dirty, psfs := loneSubband(j.operator, len(j.data.Bands)), []*sky.Image{j.Dirty}, []*sky.Image{psf}
	if j.parts != nil {
		joined, dirty, psfs = j.joined(), nil, nil
		for _, part := range j.parts {
			dirty, psfs = append(dirty, part.Dirty), append(psfs, part.PSF)
		}
		if psf != j.PSF {
			psfs = joined.doubled
		}
	}
	bands := make([]clean.Band, len(dirty))
	for b, image := range j.padAlike(dirty, joined.weights) {
		bands[b] = clean.Band{Dirty: image, PSF: psfs[b], Weight: joined.weights[b]}
	}
	var latest []*sky.Image
	var fit gridding.Fit
	found, err := clean.DeconvolveJointly(ctx, bands, j.spectralFit(), func(ctx context.Context, models []*sky.Image) (_ []*sky.Image, thermal float64, err error) {
		if latest, fit, err = joined.residuals(ctx, models); err == nil {
			latest = j.padAlike(latest, joined.weights)
		}
		return latest, joined.Noise() * math.Sqrt(fit.Reduced()), err
	}, settings, j.progress)
	if err == nil && !slices.Equal(found.Residuals, latest) {
		_, fit, err = joined.residuals(ctx, found.Models)
	}
	if err != nil {
		return nil, gridding.Fit{}, err
	}
	j.components = found.List
	j.keepSpectra(found.Model, found.Models, found.Residuals)
	found.Residual = j.Response.outside(found.Residual, 0)
	return &found.Result, fit, nil
}

// deconvolveApart is for Q and U, whose mean over the band Faraday rotation may cancel.
func (j *job) deconvolveApart(ctx context.Context, multiscale bool) (*clean.Result, gridding.Fit, error) {
	joined, total := j.joined(), &clean.Result{Stop: clean.OnlyNoise}
	var models, residuals []*sky.Image
	var fits []gridding.Fit
	for _, part := range j.parts {
		part.mask = j.mask
		found, fit, err := part.deconvolve(ctx, multiscale)
		if err != nil {
			return nil, gridding.Fit{}, err
		}
		models, residuals, fits = append(models, found.Model), append(residuals, found.Residual), append(fits, fit)
		total.Components, total.MajorCycles = total.Components+found.Components, max(total.MajorCycles, found.MajorCycles)
		if total.Stop == clean.OnlyNoise || found.Stop == clean.Diverged || found.Stop == clean.ReachedLimit {
			total.Stop = found.Stop
		}
	}
	total.Model, total.Residual = clean.Mean(models, joined.weights), clean.Mean(residuals, joined.weights)
	j.keepSpectra(total.Model, models, residuals)
	return total, joined.merge(fits), nil
}

// padAlike pads images so that their mean is as Response.padded leaves it.
func (j *job) padAlike(images []*sky.Image, weights []float64) []*sky.Image {
	if !j.Response.ofMosaic() {
		return images
	}
	mean := clean.Mean(images, weights)
	padding, padded := j.Response.padded(mean).Plus(-1, mean), make([]*sky.Image, len(images))
	for b, image := range images {
		padded[b] = image.Plus(1, padding)
	}
	return padded
}

// keepSpectra records the sub-bands' models. From here on the job's operator
// adds their differences from the mean to any model, so that a method that
// knows nothing of spectra sees a sky with flat ones.
func (j *job) keepSpectra(mean *sky.Image, models, residuals []*sky.Image) {
	if j.parts == nil {
		return
	}
	*j.joined().spectra = spectralModel{mean, models}
	for b, part := range j.parts {
		band := &j.Spectra.Subbands[b]
		band.Model, band.Residual = models[b], part.Response.outside(residuals[b], 0)
		band.Image = clean.NewRestorer(j.Grid, part.Beam).Restore(band.Model, band.Residual)
	}
	if !j.settings.cube.polarised {
		j.Spectra.fitIndex()
	}
}

// spectralFit returns the matrix that replaces a spectrum by its polynomial, or nil.
func (j *job) spectralFit() mat.Matrix {
	if j.parts == nil || j.settings.FitSpectralPol == 0 {
		return nil
	}
	powers, solver := j.Spectra.polynomial(j.settings.FitSpectralPol)
	var projection mat.Dense
	projection.Mul(powers, solver)
	return &projection
}

// polynomial returns the matrices that take the coefficients of the powers of
// ν/ν₀ − 1 to the sub-bands' fluxes and, by weighted least squares, back.
func (s *Spectra) polynomial(terms int) (powers, solver *mat.Dense) {
	n := len(s.Subbands)
	powers, solver = mat.NewDense(n, terms, nil), &mat.Dense{}
	roots := mat.NewDiagDense(n, nil)
	for b, band := range s.Subbands {
		roots.SetDiag(b, math.Sqrt(band.Weight))
		for k := range terms {
			powers.Set(b, k, math.Pow(band.Frequency/s.Frequency-1, float64(k)))
		}
	}
	var weighted mat.Dense
	weighted.Mul(roots, powers)
	_ = solver.Solve(&weighted, roots) // it only warns that a narrow band's powers differ in size
	return powers, solver
}

// checkSubbands refuses the settings of wide-band imaging that cannot work.
func (s Settings) checkSubbands() error {
	const maxTerms = 6
	switch {
	case s.JoinChannels && !s.dividesBand():
		return errors.New("join-channels needs sub-bands: give channels-out too, such as 8")
	case s.FitSpectralPol != 0 && (!s.JoinChannels || s.Method == "dirty"):
		return errors.New("fit-spectral-pol needs join-channels, and a method that deconvolves")
	case s.FitSpectralPol != 0 && (s.FitSpectralPol < 2 || s.FitSpectralPol > maxTerms || s.FitSpectralPol > cmp.Or(max(0, int(s.ChannelsOut)), maxTerms)):
		return fmt.Errorf("fit-spectral-pol is %d, but must be from 2 to %d, and no more than channels-out", s.FitSpectralPol, maxTerms)
	}
	return nil
}
