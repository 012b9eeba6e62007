package clean

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/visage/visage/clean/internal/kernel"
	"github.com/visage/visage/internal/fft"
	"github.com/visage/visage/internal/memory"
	"github.com/visage/visage/sky"
)

const (
	stage         = "CLEAN"
	progressSteps = 1000

	// maxGrowth is how far the residual's rms may rise before that is divergence.
	maxGrowth = 1.1
)

// deconvolver holds the state of one call of Deconvolve.
type deconvolver struct {
	Settings
	progress sky.Progress
	scales   []*scale
	patches  *patches
	psf      *convolution // see convolve

	found []component
	// residual follows the components by convolution between major cycles; next is
	// what it would become with the latest components.
	residual, next *sky.Image
	rms, noise     float64     // of residual
	loan           memory.Loan // has those images and the scales' residuals, from resume to pause
	expected       plane       // of the next true residual

	firstPeak   float64
	failedTrial float64 // the noise when a trial last failed
	settled     bool    // only a new source is worth another cycle
	reported    int
}

func newDeconvolver(dirty, psf *sky.Image, s Settings, progress sky.Progress) (*deconvolver, error) {
	if len(s.Scales) == 0 {
		s.Scales = []float64{0}
	}
	scales := newScales(dirty.Grid, psf, s.Scales, s.Mask)
	if len(scales) == 0 {
		return nil, errors.New("every scale is wider than the image; give smaller scales, or add 0")
	}
	d := &deconvolver{
		Settings: s, progress: progress, scales: scales, patches: newPatches(psf, scales),
		psf: &convolution{filter: fft.NewFilter(dirty.Width, dirty.Height, psf.Width, psf.Height)}, failedTrial: math.Inf(1),
		residual: &sky.Image{Grid: dirty.Grid}, next: &sky.Image{Grid: dirty.Grid},
	}
	rms, _ := Measure(dirty)
	d.correct(dirty, rms, 0)
	return d, nil
}

// correct takes the levels from a true residual.
func (d *deconvolver) correct(residual *sky.Image, rms, thermal float64) {
	if thermal > 0 && (d.ThermalNoise == 0 || thermal < d.ThermalNoise) {
		d.ThermalNoise = thermal
	}
	d.rms, d.noise = rms, Noise(residual)
}

// signal is the rms of what stands above the residual's noise, or a little more.
func (d *deconvolver) signal() float64 {
	return math.Sqrt(max(0, d.rms*d.rms-d.noise*d.noise)) + d.noise/10 + math.SmallestNonzeroFloat32
}

// descend runs at least one minor cycle, and more until the peak is down to
// depth. If the work is over, it says why.
func (d *deconvolver) descend(ctx context.Context, depth float64) (Stop, error) {
	for first := true; len(d.found) < d.MaxComponents; first = false {
		plan := d.plan()
		if plan.stop != "" {
			return plan.stop, nil
		}
		if first {
			depth = min(depth, (1-d.MajorGain)*plan.peak)
		} else if plan.peak < 2*depth {
			return "", nil
		}
		if plan.last && depth < 2*plan.floor { // so near the end, finishing saves a major cycle
			depth = 0
		}
		found, err := minorCycle(ctx, d.patches, float32(max(plan.floor, depth)), float32(d.Gain), d.MaxComponents-len(d.found))
		if err != nil || len(found) == 0 {
			return ReachedThreshold, err
		}
		before := d.noise
		switch {
		case !d.accept(found, plan):
			if !plan.trial && !d.retreat(found) {
				return Diverged, nil
			}
		case depth > plan.floor:
			return "", nil
		default:
			d.settled = plan.last && d.noise > settledNoise*before
		}
	}
	return ReachedLimit, nil
}

// retreat makes minor cycles safer after one that went wrong: by more of the
// PSF, or else without the widest scale that it used, whose sidelobes reach
// furthest. It reports whether there was a way.
func (d *deconvolver) retreat(found []component) bool {
	if d.patches.widen() {
		return true
	}
	widest := slices.MaxFunc(found, func(a, b component) int { return int(a.scale - b.scale) }).scale
	d.scales[widest].retire()
	return widest > 0
}

// accept adds components to the model, unless they make the residual worse or
// fail their trial.
func (d *deconvolver) accept(found []component, plan cyclePlan) bool {
	d.render(d.next, found, -1)
	d.convolve(d.next)
	addScaled(d.next, d.residual, 1)
	rms, _ := Measure(d.next)
	if !(rms <= maxGrowth*d.rms) && !plan.trial {
		return false
	}
	noise := Noise(d.next)
	if plan.trial && !(noise <= trialSuccess*d.noise && d.negativeShare(found) <= trialNegative) {
		d.failedTrial = d.noise
		return false
	}
	d.residual, d.next = d.next, d.residual
	d.found, d.rms, d.noise = append(d.found, found...), min(d.rms, rms), noise
	for _, c := range found {
		// Faint components at the mask's rim must not walk it into the noise.
		if s := d.scales[c.scale]; !plan.masked || !s.isUsed(c) {
			s.use(c)
		}
	}
	return true
}

// negativeShare is the negative share of the components that lie beside no
// earlier one, by their effect on the residual.
func (d *deconvolver) negativeShare(found []component) float64 {
	var negative, total float64
	for _, c := range found {
		if s := d.scales[c.scale]; !s.isUsed(c) {
			effect := float64(c.flux) * math.Sqrt(float64(s.response))
			negative, total = negative+max(0, -effect), total+math.Abs(effect)
		}
	}
	return negative / max(total, math.SmallestNonzeroFloat64)
}

// render sets an image to some components times sign. It overwrites the
// scales' residuals.
func (d *deconvolver) render(image *sky.Image, found []component, sign float32) {
	eachPart(len(image.Pix), func(lo, hi int) { clear(image.Pix[lo:hi]) })
	present := make([]bool, len(d.scales))
	for _, c := range found {
		s := d.scales[c.scale]
		if s.fwhm == 0 {
			image.Row(int(c.y))[c.x] += sign * c.flux
			continue
		}
		if !present[c.scale] {
			clear(s.residual.pix)
			present[c.scale] = true
		}
		s.residual.row(int(c.y))[c.x] += sign * c.flux
	}
	for i, s := range d.scales {
		if present[i] {
			expand(planeOf(image), s.residual, s.sigma(), lattice{step: s.step})
		}
	}
	for i, inside := range d.Mask {
		if !inside {
			image.Pix[i] = 0
		}
	}
}

// report gives the way from the first peak to the threshold, by their logarithms.
func (d *deconvolver) report(peak, threshold float64) {
	if d.ThermalNoise > 0 {
		threshold = max(float64(d.Threshold), min(threshold, d.ThermalNoise))
	}
	if peak > threshold && threshold > 0 && peak < d.firstPeak {
		d.reported = max(d.reported, int((progressSteps-1)*math.Log(d.firstPeak/peak)/math.Log(d.firstPeak/threshold)))
	}
	d.progress.Report(stage, d.reported, progressSteps)
}

func addScaled(dst, src *sky.Image, factor float32) {
	weights := []float32{factor}
	eachPart(len(dst.Pix), func(lo, hi int) { kernel.Combine(dst.Pix[lo:hi], src.Pix[lo:hi], weights, 0) })
}
