package clean

import (
	"context"
	"errors"
	"math"
	"slices"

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
	// maskSlack is that for the level of the automatic mask.
	maskSlack = 1.3
	// settledNoise ends the work once a cycle down to the threshold leaves this
	// share of the noise: a further one would only chase the threshold down.
	settledNoise = 0.98
	// maxEaten is the most that the thermal noise, a mere bound, may raise levels.
	maxEaten = 1.4
	// float32 images hold nothing below this share of their first peak.
	precision = 1e-7

	// A residual with confusion times the thermal noise may be all sidelobes.
	// A trial then lowers the peak to trialDepth of itself. It stands if the
	// noise falls to trialSuccess of itself, and at most trialNegative of its new
	// flux is negative: the sky is positive, but errors have both signs.
	confusion, trialDepth, trialSuccess, trialNegative = 2, 0.7, 0.88, 0.25
)

// deconvolver holds the state of one call of Deconvolve.
type deconvolver struct {
	Settings
	progress sky.Progress
	scales   []*scale
	patches  *patches
	psf      *convolution

	found []component
	// residual follows the components by convolution between major cycles; next is
	// what it would become with the latest components.
	residual, next *sky.Image
	rms, noise     float64 // of residual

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
		psf: newConvolution(dirty.Grid, psf), failedTrial: math.Inf(1),
		residual: sky.NewImage(dirty.Grid), next: sky.NewImage(dirty.Grid),
	}
	d.correct(dirty, 0)
	return d, nil
}

// correct replaces the residual by the true one, and returns the largest change.
func (d *deconvolver) correct(residual *sky.Image, thermal float64) float64 {
	if thermal > 0 && (d.ThermalNoise == 0 || thermal < d.ThermalNoise) {
		d.ThermalNoise = thermal
	}
	addScaled(d.residual, residual, -1)
	_, missed := Measure(d.residual)
	copy(d.residual.Pix, residual.Pix)
	d.rms, _ = Measure(residual)
	d.noise = Noise(residual)
	return missed
}

// sigma is the noise that automatic levels count in. With few visibilities,
// components on noise peaks lower the whole residual, which would lower the
// levels, and so on until the field is full of false sources.
func (d *deconvolver) sigma() float64 { return max(d.noise, min(d.ThermalNoise, maxEaten*d.noise)) }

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

// A cyclePlan is the next minor cycle, or the reason why there is none.
type cyclePlan struct {
	peak, floor float64 // scores
	trial       bool
	masked      bool // it is below the level of the automatic mask
	last        bool // it goes down to the threshold
	stop        Stop
}

// plan brings the scales' residuals up to date, masks them, and says how deep
// the next minor cycle goes.
func (d *deconvolver) plan() cyclePlan {
	smooth(d.scales, d.residual)
	if len(d.found) == 0 { // a first detection must not rest on a scale's own noise
		weigh(d.scales, 0)
	} else {
		weigh(d.scales, d.noise)
	}
	peak := highestScore(d.scales)
	if d.firstPeak == 0 {
		d.firstPeak = peak
	}
	least := max(float64(d.Threshold), precision*d.firstPeak)
	threshold := max(least, d.AutoThreshold*d.sigma())
	significant := max(threshold, d.AutoMask*d.sigma())
	first := len(d.found) == 0 && d.AutoThreshold > 0
	gate := maskSlack * significant // a peak above it opens the whole image
	if first {
		gate = max(slack*significant, d.noise*d.highestNoisePeak())
	}
	d.report(peak, threshold)

	confused := d.ThermalNoise > 0 && d.noise > confusion*d.ThermalNoise && d.noise < trialDepth*d.failedTrial
	switch {
	case peak <= least || len(d.found) > 0 && peak <= slack*least:
		return cyclePlan{stop: ReachedThreshold}
	case peak > gate || significant == least && !first:
		floor := (1 - d.MajorGain) * peak
		return cyclePlan{peak: peak, floor: max(significant, floor), last: significant == threshold && floor < threshold}
	case confused:
		return cyclePlan{peak: peak, floor: max(least, trialDepth*peak), trial: true}
	case first:
		return cyclePlan{stop: OnlyNoise}
	case d.settled:
		return cyclePlan{stop: ReachedThreshold}
	}
	for _, s := range d.scales {
		s.restrict(significant, significant > threshold)
	}
	if peak = highestScore(d.scales); peak <= slack*threshold {
		return cyclePlan{stop: ReachedThreshold}
	}
	floor := (1 - d.MajorGain) * peak
	return cyclePlan{peak: peak, floor: max(threshold, floor), masked: true, last: floor < slack*threshold}
}

// highestNoisePeak is what noise alone rarely exceeds, in standard deviations,
// anywhere that a component may go.
func (d *deconvolver) highestNoisePeak() float64 {
	pixels := d.residual.Len()
	for _, inside := range d.Mask {
		if !inside {
			pixels--
		}
	}
	return math.Sqrt(2*math.Log(float64(max(1, pixels)))) + 0.5
}

// accept adds components to the model, unless they make the residual worse or
// fail their trial.
func (d *deconvolver) accept(found []component, plan cyclePlan) bool {
	d.render(d.next, found, -1)
	d.psf.apply(d.next, d.next)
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
	clear(image.Pix)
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
	kernel.Combine(dst.Pix, src.Pix, []float32{factor}, 0)
}
