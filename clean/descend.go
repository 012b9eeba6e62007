package clean

import (
	"context"
	"errors"
	"math"

	"github.com/visage/visage/clean/internal/kernel"
	"github.com/visage/visage/sky"
)

const (
	stage         = "CLEAN"
	progressSteps = 1000

	// maxGrowth is how far the residual's rms may rise before that is divergence.
	maxGrowth = 1.1
	// slack is how far above a level the peak may stay. Pixels that were no
	// candidates creep over it, and are not worth another cycle.
	slack = 1.1
	// float32 images hold nothing below this share of their first peak.
	precision = 1e-7

	// A residual with confusion times the thermal noise may be all sidelobes.
	// A trial then lowers the peak to trialDepth of itself, and stands if the
	// noise falls to trialSuccess of itself, as true noise would not.
	confusion, trialDepth, trialSuccess = 2, 0.7, 0.82
)

// deconvolver holds the state of one call of Deconvolve.
type deconvolver struct {
	Settings
	progress sky.Progress
	scales   []*scale
	patches  *patches
	psf      *convolution

	found []component
	model *sky.Image
	// residual follows the model by convolution between major cycles; next is
	// what it would become with the latest components.
	residual, next *sky.Image
	rms, noise     float64 // of residual

	firstPeak   float64
	failedTrial float64 // the noise when a trial last failed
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
		psf: newConvolution(dirty.Grid, psf), failedTrial: math.Inf(1),
		model: sky.NewImage(dirty.Grid), residual: sky.NewImage(dirty.Grid), next: sky.NewImage(dirty.Grid),
	}
	d.correct(dirty)
	return d, nil
}

// correct replaces the residual by the true one, and returns the largest change.
func (d *deconvolver) correct(residual *sky.Image) float64 {
	addScaled(d.residual, residual, -1)
	_, missed := Measure(d.residual)
	copy(d.residual.Pix, residual.Pix)
	d.rms, _ = Measure(residual)
	d.noise = Noise(residual)
	return missed
}

// descend runs minor cycles until the peak is down to a share, depth, of where
// it starts. If it can go no further at all, it says why.
func (d *deconvolver) descend(ctx context.Context, depth float64) (start float64, stop Stop, err error) {
	for {
		if len(d.found) >= d.MaxComponents {
			return start, ReachedLimit, nil
		}
		plan := d.plan()
		if plan.stop != "" {
			return start, plan.stop, nil
		}
		if start == 0 {
			start = plan.peak
		} else if plan.peak < 2*depth*start {
			return start, "", nil
		}
		floor := max(plan.floor, depth*start)
		found, err := minorCycle(ctx, d.patches, float32(floor), float32(d.Gain), d.MaxComponents-len(d.found))
		if err != nil || len(found) == 0 {
			return start, ReachedThreshold, err
		}
		if !d.accept(found, plan.trial) && !plan.trial && !d.patches.widen() {
			return start, Diverged, nil
		}
	}
}

// A cyclePlan is the next minor cycle, or the reason why there is none.
type cyclePlan struct {
	peak, floor float64 // scores
	trial       bool
	stop        Stop
}

// plan brings the scales' residuals up to date, masks them, and says how deep
// the next minor cycle goes.
func (d *deconvolver) plan() cyclePlan {
	smooth(d.scales, d.residual)
	peak := highestScore(d.scales)
	if d.firstPeak == 0 {
		d.firstPeak = peak
	}
	least := max(float64(d.Threshold), precision*d.firstPeak)
	threshold := max(least, d.AutoThreshold*d.noise)
	significant := max(threshold, d.AutoMask*d.noise)
	first := len(d.found) == 0 && d.AutoThreshold > 0
	gate := slack * significant // a peak above it opens the whole image
	if first {
		gate = max(gate, d.noise*d.highestNoisePeak())
	}
	d.report(peak, threshold)

	confused := d.ThermalNoise > 0 && d.noise > confusion*d.ThermalNoise && d.noise < trialDepth*d.failedTrial
	switch {
	case peak <= least || len(d.found) > 0 && peak <= slack*least:
		return cyclePlan{stop: ReachedThreshold}
	case peak > gate || significant == least && !first:
		return cyclePlan{peak: peak, floor: max(significant, (1-d.MajorGain)*peak)}
	case confused:
		return cyclePlan{peak: peak, floor: max(least, trialDepth*peak), trial: true}
	case first:
		return cyclePlan{stop: OnlyNoise}
	}
	for _, s := range d.scales {
		s.restrict(significant)
	}
	if peak = highestScore(d.scales); peak <= slack*threshold {
		return cyclePlan{stop: ReachedThreshold}
	}
	return cyclePlan{peak: peak, floor: max(threshold, (1-d.MajorGain)*peak)}
}

// highestNoisePeak is what noise alone rarely exceeds, in standard deviations,
// anywhere that a component may go.
func (d *deconvolver) highestNoisePeak() float64 {
	pixels := d.model.Len()
	for _, inside := range d.Mask {
		if !inside {
			pixels--
		}
	}
	return math.Sqrt(2*math.Log(float64(max(1, pixels)))) + 0.5
}

// accept adds components to the model, unless they make the residual worse or
// fail their trial.
func (d *deconvolver) accept(found []component, trial bool) bool {
	change := d.render(found)
	d.psf.apply(d.next, change)
	addScaled(d.next, d.residual, -1) // the negative of the new residual
	rms, _ := Measure(d.next)
	if !(rms <= maxGrowth*d.rms) && !trial {
		return false
	}
	noise := Noise(d.next)
	if trial && !(noise <= trialSuccess*d.noise) {
		d.failedTrial = d.noise
		return false
	}
	clear(d.residual.Pix)
	addScaled(d.residual, d.next, -1)
	addScaled(d.model, change, 1)
	d.found, d.rms, d.noise = append(d.found, found...), min(d.rms, rms), noise
	for _, c := range found {
		d.scales[c.scale].use(int(c.x), int(c.y))
	}
	return true
}

// render returns the image of some components. It overwrites the scales' residuals.
func (d *deconvolver) render(found []component) *sky.Image {
	image := sky.NewImage(d.model.Grid)
	present := make([]bool, len(d.scales))
	for _, c := range found {
		s := d.scales[c.scale]
		if s.fwhm == 0 {
			image.Row(int(c.y))[c.x] += c.flux
			continue
		}
		if !present[c.scale] {
			clear(s.residual.pix)
			present[c.scale] = true
		}
		s.residual.row(int(c.y))[c.x] += c.flux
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
	return image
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
	kernel.Combine(dst.Pix, src.Pix, []float32{factor}, 0)
}
