package imaging

import (
	"context"
	"math"
	"slices"
	"time"
	"weak"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/gridding"
	"github.com/visage/visage/internal/memory"
	"github.com/visage/visage/sky"
)

func init() {
	for _, name := range []string{"hogbom", "multiscale"} {
		register(name, func(ctx context.Context, j *job) error {
			_, err := j.clean(ctx, name)
			return err
		})
	}
}

// A PSF of twice the image's size is worth its cost up to smallImage pixels a
// side, or up to twice that where the w-term's phase stays below flatPhase.
// At any size it is needed once the widest scale has outer sidelobes above
// highSidelobe: with those cut off, CLEAN digs wide false bowls.
const smallImage, flatPhase, highSidelobe = 512, 0.1, 0.2

// Sidelobes above both this rms and this peak mark an array as sparse as the EHT.
const sparseRMS, sparsePeak = 0.08, 0.35

// poorFit is the rms of residual visibilities, over their noise, that earns a warning.
const poorFit = 3

// clean runs "hogbom" or "multiscale", and adds its reconstruction to the result.
func (j *job) clean(ctx context.Context, name string) (*Reconstruction, error) {
	started := time.Now()
	found, fit, err := j.deconvolve(ctx, name == "multiscale")
	if err != nil {
		return nil, err
	}
	if j.settings.forRun && j.settings.cube.grid.Len() == 0 {
		memory.Trim() // the images that follow take the place of the working memory
	}
	c := j.add(name, found.Model, found.Residual, fit, started)
	c.Iterations, c.MajorCycles, c.Stop = found.Components, found.MajorCycles, string(found.Stop)
	if found.Components > 0 && j.mask == nil && clean.Noise(j.PSF) > sparseRMS && clean.OuterSidelobe(j.PSF, 0) > sparsePeak {
		j.warn("the array is so sparse that sidelobes pass for sources, so all but the brightest may be false: give a mask")
	}
	switch found.Stop {
	case clean.Diverged:
		j.warn("CLEAN diverged, and kept its best model, of %d components: try a lower mgain or gain, a mask, or a smaller cell", found.Components)
	case clean.ReachedLimit:
		j.warn("CLEAN reached niter, %d components, before its threshold", found.Components)
	case clean.OnlyNoise:
		j.warn("nothing stands above the noise, so the model is empty: check the field and its calibration")
	case clean.ReachedThreshold:
		// A taper or a threshold in Jy leaves signal in the data on purpose.
		misfit := math.Sqrt(fit.Reduced() / varianceBound(j.data.Bands))
		if misfit > poorFit && !math.IsInf(misfit, 0) && j.settings.Taper == (Taper{}) && j.settings.Threshold == 0 {
			j.warn("CLEAN misses the visibilities by %.0f times their noise, so its sources may be false: check for emission outside the image or the mask, and try --selfcal", misfit)
		}
	}
	return c, nil
}

// forClean returns the settings as package clean takes them. The PSF is of the image's size.
func (s Settings) forClean(psf *sky.Image, multiscale bool) clean.Settings {
	settings := clean.Settings{
		MaxComponents: s.Niter, Gain: s.Gain, MajorGain: s.MGain, Threshold: s.Threshold, AutoThreshold: s.AutoThreshold, AutoMask: s.AutoMask,
	}
	if multiscale {
		if settings.Scales = s.Scales; len(s.Scales) == 0 {
			settings.Scales = clean.AutoScales(psf.Grid, psf)
		}
	}
	return settings
}

// majorCycles deconvolves, and returns the fit of their model too.
func (j *job) majorCycles(ctx context.Context, multiscale bool) (*clean.Result, gridding.Fit, error) {
	if j.start != nil {
		return j.majorCyclesFromStart(ctx, multiscale)
	}
	s := j.settings
	settings := s.forClean(j.PSF, multiscale)
	settings.Mask, settings.ThermalNoise = onSky(j.mask, j.Grid), j.operator.Noise()*math.Sqrt(varianceBound(j.data.Bands))
	psf, err := j.minorCyclePSF(ctx, &settings)
	if err != nil {
		return nil, gridding.Fit{}, err
	}
	if j.parts != nil || s.SaveSourceList {
		return j.deconvolveJointly(ctx, psf, settings)
	}
	var latest weak.Pointer[sky.Image] // which must not keep a large image in memory
	var fit gridding.Fit
	found, err := clean.Deconvolve(ctx, j.Response.padded(j.Dirty), psf, func(ctx context.Context, model *sky.Image) (residual *sky.Image, thermal float64, err error) {
		if residual, fit, err = j.majorCycle(ctx, model); err == nil {
			residual = j.Response.padded(residual)
		}
		latest = weak.Make(residual)
		return residual, j.operator.Noise() * math.Sqrt(fit.Reduced()), err
	}, settings, j.progress)
	if err != nil {
		return nil, gridding.Fit{}, err
	}
	if found.Residual != latest.Value() {
		fit, err = j.operator.Fit(ctx, found.Model)
	}
	found.Residual = j.Response.outside(found.Residual, 0)
	return found, fit, err
}

// minorCyclePSF returns the PSF to deconvolve with, and sets its error. The
// outer sidelobes are wrong where the PSF is cut off or the w-term turns them,
// and away from the centre the main lobe is stretched.
func (j *job) minorCyclePSF(ctx context.Context, settings *clean.Settings) (*sky.Image, error) {
	side := max(j.Grid.Width, j.Grid.Height)
	radius, phase := j.radius(), j.wPhase()
	sidelobe := clean.OuterSidelobe(j.PSF, 0)
	widest := sidelobe
	if len(settings.Scales) > 0 {
		widest = clean.OuterSidelobe(j.PSF, min(slices.Max(settings.Scales), float64(side)))
	}
	settings.PSFError = j.settings.Accuracy/10 + radius*j.coverage.deepest/j.coverage.longest/2
	if side <= smallImage || side <= 2*smallImage && phase < flatPhase || widest > highSidelobe {
		if err := j.afford(doubledBytes); err != nil {
			return nil, err
		}
		settings.PSFError += sidelobe * min(1, phase)
		return j.operator.DoubledPSF(ctx)
	}
	settings.PSFError += sidelobe
	return j.PSF, nil
}
