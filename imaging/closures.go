package imaging

import "context"

const (
	// closureRows are enough for a closure χ².
	closureRows = 1 << 17
	// poorClosures is the closure χ² that earns a warning.
	poorClosures = 4
)

// judge gives each reconstruction its closure χ², if the array is sparse or self-calibrated.
func (j *job) judge(ctx context.Context) error {
	if j.sky == nil || j.sky.observation == nil || j.Final() == nil {
		return nil
	}
	closures := j.sky.observation.Closures(closureRows)
	for _, r := range j.Reconstructions {
		predicted, err := j.sky.predict(ctx, r.Model)
		if err != nil {
			return err
		}
		r.Closures = new(closures.Fit(predicted))
	}
	// The data's scatter is only a bound on the noise. A fit may show that the weights were right.
	if variance := j.sky.observation.Variance; variance > 1 && j.Final().Closures.Phase*variance < mostTrusted {
		for _, r := range j.Reconstructions {
			r.Closures.Phase, r.Closures.LogAmplitude = r.Closures.Phase*variance, r.Closures.LogAmplitude*variance
		}
	}
	if final := j.Final(); final.Flux != 0 && max(final.Closures.Phase, final.Closures.LogAmplitude) > poorClosures {
		j.warn("the model misses the closure phases by χ² %.1f and the closure amplitudes by %.1f, which no station gain explains: "+
			"check for emission outside the image or the mask, or allow for baseline errors with --noise-floor", final.Closures.Phase, final.Closures.LogAmplitude)
	}
	return nil
}
