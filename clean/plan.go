package clean

import "math"

const (
	// slack is how far above a level the peak may stay. Pixels that were no
	// candidates creep over it, and are not worth another cycle.
	slack = 1.1
	// wideSlack is that for the automatic mask, and for the last minor cycle.
	wideSlack = 1.3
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
	gate := wideSlack * significant // a peak above it opens the whole image
	if first {
		gate = max(slack*significant, d.noise*d.highestNoisePeak())
	}
	d.report(peak, threshold)

	confused := d.ThermalNoise > 0 && d.noise > confusion*d.ThermalNoise && d.noise < trialDepth*d.failedTrial
	switch {
	case peak <= least || len(d.found) > 0 && peak <= slack*least:
		return cyclePlan{stop: ReachedThreshold}
	case peak > gate || significant == least && !first:
		floor := d.floor(peak, significant)
		return cyclePlan{peak: peak, floor: floor, last: floor == threshold}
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
	floor := d.floor(peak, threshold)
	return cyclePlan{peak: peak, floor: floor, masked: true, last: floor == threshold}
}

// floor is where a minor cycle ends: at level, if that is nearly in its reach.
func (d *deconvolver) floor(peak, level float64) float64 {
	if floor := (1 - d.MajorGain) * peak; floor > wideSlack*level {
		return floor
	}
	return level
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

// sigma is the noise that automatic levels count in. With few visibilities,
// components on noise peaks lower the whole residual, which would lower the
// levels, and so on until the field is full of false sources.
func (d *deconvolver) sigma() float64 { return max(d.noise, min(d.ThermalNoise, maxEaten*d.noise)) }
