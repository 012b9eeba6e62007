package imaging

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/diffusion"
	"github.com/visage/visage/diffusion/unet"
	"github.com/visage/visage/fits"
	"github.com/visage/visage/internal/fft"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/sparse"
)

// ReadUVMask returns an Experiment's UVMask from a FITS image. Blank pixels
// count as not measured.
func ReadUVMask(path string) (*sky.Image, error) {
	cube, err := fits.ReadImage(path)
	if err != nil {
		return nil, err
	}
	plane, err := cube.Plane()
	if err == nil {
		plane = fits.Scaled(plane, 1)
		err = checkUVMask(plane)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return plane, nil
}

func checkUVMask(mask *sky.Image) error {
	if side := mask.Width; mask.Height != side || side < MinSize || fft.GoodSize(side) != side {
		return fmt.Errorf("the uv mask is %d × %d, but must be square, with a side of %d or more that has no prime factor above 5", side, mask.Height, MinSize)
	}
	if !slices.ContainsFunc(mask.Pix, isSet) {
		return errors.New("the uv mask is all zeros: mark the measured modes with ones")
	}
	return nil
}

// maskInstrument is the DDRM paper's: white noise is added to the sky, and a
// mask applied to its Fourier transform.
type maskInstrument struct {
	Experiment
	device    diffusion.Device
	priors    map[string]*unet.File // by method
	convolver *fft.Convolver
	spectrum  *fft.Spectrum // of the PSF
	psf       *sky.Image    // repeated to twice the sides
	beam      sky.Beam
	restorer  *clean.Restorer
	share     float64 // of the modes that are measured
}

func newMaskInstrument(e Experiment) (*maskInstrument, error) {
	if err := checkUVMask(e.UVMask); err != nil {
		return nil, err
	}
	side := e.UVMask.Width
	m := &maskInstrument{Experiment: e, convolver: fft.NewConvolver(side, side, side, side)}
	gain, kernel := diffusion.Projection(fits.Scaled(e.UVMask, 1))
	m.share = float64(clean.Flux(gain)) / float64(gain.Len())
	m.spectrum = m.convolver.NewSpectrum(fits.Scaled(gain, 1/m.share).Pix)
	m.psf = fits.Scaled(kernel, 1/m.share)
	m.psf.Cell = sky.Arcsec
	main := m.psf.Reframe(side, side)
	m.beam = clean.FitBeam(main)
	m.restorer = clean.NewRestorer(main.Grid, m.beam)

	var err error
	if m.device, err = diffusion.OpenDevice(e.Settings.Device, e.Settings.CUDALibraries); err != nil {
		return nil, err
	}
	m.priors = map[string]*unet.File{}
	for _, method := range e.Methods {
		if !isDiffusion(method) {
			continue
		}
		if m.priors[method], err = diffusionMethods[method].load(e.Settings.priorFor(method, e.Methods)); err != nil {
			m.close()
			return nil, err
		}
	}
	return m, nil
}

func (m *maskInstrument) close() { _ = m.device.Close() } // the samples are on the host by then

func (m *maskInstrument) blur(dst, src []float32) { m.convolver.Apply(dst, src, m.spectrum) }

func (m *maskInstrument) observe(_ context.Context, truth *sky.Image, number int, noise float64) (observation, error) {
	noisy := truth.Clone()
	noisy.Cell = m.psf.Cell // CLEAN fits a beam, which needs some cell
	random := rand.New(rand.NewPCG(m.Settings.Seed, uint64(number)))
	for i := range noisy.Pix {
		noisy.Pix[i] += float32(noise * random.NormFloat64())
	}
	return maskObservation{m, noisy, noise, m.seedOf(number)}, nil
}

// seedOf gives each sky a seed that no sky has under another Settings.Seed.
func (e Experiment) seedOf(number int) uint64 { return (e.Settings.Seed-1)<<32 + uint64(number) }

type maskObservation struct {
	*maskInstrument
	noisy *sky.Image // whose measured modes are the data
	noise float64
	seed  uint64
}

func (o maskObservation) sample(ctx context.Context, t Trial) (sampled, error) {
	data := &diffusion.Gridded{Mask: o.UVMask, Image: o.noisy, Peak: 1, Eta: o.Eta}
	if t.Told == toldTrue {
		data.Noise = o.noise
	}
	s, m := o.Settings, diffusionMethods[t.Method]
	s.Method, s.Steps, s.Schedule, s.Seed = "multiscale", t.Steps, t.Schedule, o.seed
	if m.credulous && data.Noise > 0 {
		found, err := o.dirtyView().clean(ctx, s)
		if err != nil {
			return sampled{}, err
		}
		data.Support = skipBlankSky(nil, found.Model, found.Residual)
	}
	var p posterior
	var err error
	p.mean, err = m.draw(ctx, s.sampler(o.priors[t.Method], o.device), data, o.Samples, func(sample *sky.Image) { p.samples = append(p.samples, sample) })
	if err != nil {
		return sampled{}, err
	}
	residual := o.noisy.Plus(-1, p.model())
	o.blur(residual.Pix, residual.Pix)
	halos{beam: o.beam, seed: o.seed, blur: o.blur, noise: data.Noise / math.Sqrt(o.share)}.addTo(p, residual)
	p = m.correction.under(o.psf).apply(p, o.restorer.Convolve, o.dirtyNoise())
	r := &Reconstruction{Model: p.model()}
	p.describe(r, o.restorer.Convolve)
	return sampled{r, o.restorer.Convolve, max(o.dirtyNoise(), exactNoise)}, nil
}

func (o maskObservation) dirtyNoise() float64 { return o.noise / math.Sqrt(o.share) }

func (o maskObservation) view(context.Context, string) (*dirtyView, error) { return o.dirtyView(), nil }

func (o maskObservation) dirtyView() *dirtyView {
	v := &dirtyView{dirty: sky.NewImage(o.noisy.Grid), noise: o.dirtyNoise(), beam: o.beam, settings: o.Settings}
	o.blur(v.dirty.Pix, o.noisy.Pix)
	v.normal = func(context.Context) (sparse.Operator, error) { return o.blur, nil }
	v.clean = func(ctx context.Context, s Settings) (*clean.Result, error) {
		settings := s.forClean(o.psf.Reframe(v.dirty.Width, v.dirty.Height), s.Method == "multiscale")
		settings.ThermalNoise = max(v.noise, exactNoise*v.dirty.Peak())
		return clean.Deconvolve(ctx, v.dirty, o.psf, func(_ context.Context, model *sky.Image) (*sky.Image, float64, error) {
			residual := o.noisy.Plus(-1, model)
			o.blur(residual.Pix, residual.Pix)
			return residual, 0, nil
		}, settings, nil)
	}
	return v
}
