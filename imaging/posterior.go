package imaging

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/imaging/metrics"
	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/sky"
)

// pixelsPerTask is the share of an image that is worth a goroutine.
const pixelsPerTask = 1 << 15

// posterior is what a diffusion method finds, in Jy/pixel.
type posterior struct {
	samples []*sky.Image
	// mean is nil unless the method computes it apart from the samples. They
	// are then left where they are, and their spread is taken about it: the
	// truth is one more sample, so that counts the mean's own error too.
	mean *sky.Image
}

// addPosterior is reconstruct for a diffusion method. The reconstruction
// keeps the samples, and needs a few more images, whatever their number.
func (j *job) addPosterior(ctx context.Context, name string, p posterior, started time.Time) (*Reconstruction, error) {
	r, err := j.reconstruct(ctx, name, p.model(), started)
	if err != nil {
		return nil, err
	}
	p.describe(r, j.convolve)
	r.Elapsed = time.Since(started)
	return r, nil
}

// model returns the posterior mean.
func (p posterior) model() *sky.Image {
	if p.mean != nil {
		return p.mean
	}
	average := sky.NewImage(p.samples[0].Grid)
	parallel.Chunks(average.Len(), pixelsPerTask, func(_, lo, hi int) {
		sums := make([]float64, hi-lo)
		for _, sample := range p.samples {
			for i, v := range sample.Pix[lo:hi] {
				sums[i] += float64(v)
			}
		}
		for i, sum := range sums {
			average.Pix[lo+i] = float32(sum / float64(len(p.samples)))
		}
	})
	return average
}

// describe gives the samples and the error maps to a reconstruction that has
// the model. One sample about its own mean gives no maps.
func (p posterior) describe(r *Reconstruction, convolve func(*sky.Image) *sky.Image) {
	r.Samples, r.MeanGiven = p.samples, p.mean != nil
	if len(r.Samples) > 1 || r.MeanGiven {
		r.ModelStd, r.ImageStd = r.errorMap(func(model *sky.Image) *sky.Image { return model }), r.errorMap(convolve)
	}
}

func (r *Reconstruction) draws() metrics.Draws {
	return metrics.Draws{Samples: len(r.Samples), MeanGiven: r.MeanGiven}
}

// errorMap is the half-width about a linear view of the model that holds the
// same view of one more Gaussian sample 68% of the time.
func (r *Reconstruction) errorMap(view func(*sky.Image) *sky.Image) *sky.Image {
	mean, squares := view(r.Model), make([]float64, r.Model.Len())
	for _, sample := range r.Samples {
		seen := view(sample)
		parallel.Chunks(len(squares), pixelsPerTask, func(_, lo, hi int) {
			for i := lo; i < hi; i++ {
				off := float64(seen.Pix[i]) - float64(mean.Pix[i])
				squares[i] += off * off
			}
		})
	}
	errors, scale := sky.NewImage(mean.Grid), r.errorScale()
	for i, v := range squares {
		errors.Pix[i] = float32(scale * math.Sqrt(v))
	}
	return errors
}

// errorScale turns the root of the samples' squared distances from the model into a 1σ error.
func (r *Reconstruction) errorScale() float64 {
	return r.draws().Student(metrics.OneSigma) * math.Sqrt(r.draws().Variance(1))
}

// FluxStd is the 1σ error of Flux, from the samples. It is zero without error maps.
func (r *Reconstruction) FluxStd() sky.Flux { return r.errorOf(clean.Flux) }

// errorOf is the 1σ error of a flux that is linear in the model.
func (r *Reconstruction) errorOf(flux func(*sky.Image) sky.Flux) sky.Flux {
	if r.ModelStd == nil || r.Samples == nil {
		return 0
	}
	mean, norm := flux(r.Model), 0.0
	for _, sample := range r.Samples {
		norm = math.Hypot(norm, float64(flux(sample)-mean))
	}
	return sky.Flux(r.errorScale() * norm)
}

// Significance is a diffusion method's beam-convolved model over its error, or
// over the residual's rms where that is more: on blank sky the samples all but
// agree, and their faint haze would pass for a detection. It is nil for CLEAN.
func (r *Reconstruction) Significance() *sky.Image {
	if r.ImageStd == nil {
		return nil
	}
	significance, noise := r.Image.Plus(-1, r.Residual), float32(r.ResidualRMS)
	for i, v := range significance.Pix {
		if v != 0 {
			significance.Pix[i] = v / max(r.ImageStd.Pix[i], noise, math.SmallestNonzeroFloat32)
		}
	}
	return significance
}

// sourceSigmas is the height, over the noise, from which a pixel belongs to a source.
const sourceSigmas = 3

// SourcePixels lists the pixels of a beam-convolved model that are above three
// times the noise, the faintest first.
func SourcePixels(seen *sky.Image, noise float64) (pixels []int) {
	for i, v := range seen.Pix {
		if float64(v) > sourceSigmas*noise {
			pixels = append(pixels, i)
		}
	}
	slices.SortFunc(pixels, func(a, b int) int { return cmp.Compare(seen.Pix[a], seen.Pix[b]) })
	return pixels
}
