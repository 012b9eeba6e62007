package imaging

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/imaging/mosaic"
	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/internal/robust"
	"github.com/visage/visage/sky"
)

// Response is the share of a source's flux that shows in each pixel of a
// result's images: the primary beam, or that of a whole mosaic.
type Response struct {
	*sky.Image
	// Limit is the least response that Correct divides by.
	Limit float64
	// Mosaic says that the images hold nothing where the response is zero.
	Mosaic bool
}

// Correct returns an image divided by the response, and blank where that is below the limit.
func (r *Response) Correct(image *sky.Image) *sky.Image {
	return r.apply(image, func(value, response float32) float32 {
		if !r.trusts(response) {
			return float32(math.NaN())
		}
		return value / response
	})
}

func (r *Response) trusts(response float32) bool { return response > 0 && float64(response) >= r.Limit }

// Flux returns the sum of a corrected model.
func (r *Response) Flux(model *sky.Image) (flux sky.Flux) {
	for i, response := range r.Pix {
		if r.trusts(response) {
			flux += sky.Flux(model.Pix[i] / response)
		}
	}
	return flux
}

// The methods from here on leave an image as it is unless the response, which
// may be nil, is a mosaic's.

// outside returns an image with one value beyond the mosaic's edge.
func (r *Response) outside(image *sky.Image, beyond float32) *sky.Image {
	if !r.ofMosaic() {
		return image
	}
	return r.apply(image, func(value, response float32) float32 {
		if response == 0 {
			return beyond
		}
		return value
	})
}

// padded returns an image with as much noise beyond the mosaic's edge as within.
// CLEAN measures the noise on all pixels, and empty ones would send it too deep.
func (r *Response) padded(image *sky.Image) *sky.Image {
	if !r.ofMosaic() {
		return image
	}
	out, span := image.Clone(), float32(4*clean.Noise(image)/robust.SigmaPerMAD)
	random := rand.New(rand.NewPCG(1, 1))
	for i, response := range r.Pix {
		if response == 0 {
			out.Pix[i] = span * (random.Float32() - 0.5)
		}
	}
	return out
}

// intrinsic returns all of the sky that a model stands for.
func (r *Response) intrinsic(model *sky.Image) *sky.Image {
	if !r.ofMosaic() {
		return model
	}
	return r.apply(model, func(value, response float32) float32 {
		if response == 0 {
			return 0
		}
		return value / response
	})
}

// apparent undoes intrinsic.
func (r *Response) apparent(model *sky.Image) *sky.Image {
	if !r.ofMosaic() {
		return model
	}
	return r.apply(model, func(value, response float32) float32 { return value * response })
}

func (r *Response) ofMosaic() bool { return r != nil && r.Mosaic }

// blanked returns an image that is blank beyond the mosaic's edge.
func (r *Response) blanked(image *sky.Image) *sky.Image { return r.outside(image, float32(math.NaN())) }

func (r *Response) apply(image *sky.Image, change func(value, response float32) float32) *sky.Image {
	out := sky.NewImage(image.Grid)
	parallel.Chunks(out.Len(), pixelsPerTask, func(_, lo, hi int) {
		for i := lo; i < hi; i++ {
			out.Pix[i] = change(image.Pix[i], r.Pix[i])
		}
	})
	return out
}

// filled returns the share of the image that holds data.
func (r *Response) filled() float64 {
	if !r.ofMosaic() {
		return 1
	}
	seen := 0
	for _, response := range r.Pix {
		if response > 0 {
			seen++
		}
	}
	return float64(seen) / float64(r.Len())
}

// responseOf returns the response of a mosaic's operator, and nil for any other.
func responseOf(o operator, limit float64) *Response {
	if m, ok := o.(manyPointings); ok {
		return &Response{Image: m.Response(), Limit: limit, Mosaic: true}
	}
	return nil
}

// findResponse sets the job's response, and keeps a mosaic's model within it.
func (j *job) findResponse() error {
	limit := j.settings.PrimaryBeamLimit
	if j.Response = responseOf(j.operator, limit); j.Response != nil {
		j.checkResponse()
	} else if !j.settings.forRun { // Run draws it last, so that it takes no memory meanwhile
		return j.drawBeam()
	}
	return j.maskBeyondMosaic()
}

// maskBeyondMosaic narrows the job's mask to where a mosaic has a response.
func (j *job) maskBeyondMosaic() error {
	if !j.Response.ofMosaic() {
		return nil
	}
	seen := make([]bool, j.Grid.Len())
	for i, response := range j.Response.Pix {
		seen[i] = response > 0 && (j.mask == nil || j.mask[i])
	}
	if j.mask = seen; !slices.Contains(seen, true) {
		return fmt.Errorf("mask %s: it lies outside every primary beam; check its coordinates", j.settings.Mask)
	}
	return nil
}

// drawBeam sets the response of one pointing, unless there is one or the dishes are not known.
func (j *job) drawBeam() error {
	if j.Response != nil || j.parts != nil || j.data.Dishes() == nil {
		return nil
	}
	weights, err := j.imagingWeights()
	if err != nil {
		return err
	}
	j.Response = &Response{Image: mosaic.PrimaryBeam(j.data, j.Grid, weights), Limit: j.settings.PrimaryBeamLimit}
	j.checkResponse()
	return nil
}

func (j *job) imagingWeights() ([][]float32, error) {
	if o, ok := j.operator.(onePointing); ok {
		return o.Weights(), nil
	}
	weighting, err := j.settings.weighting()
	if err != nil {
		return nil, err
	}
	return weighting.Weights(j.data.Bands, j.Grid)
}

func (j *job) checkResponse() {
	if limit := j.Response.Limit; j.Response.Peak() < limit {
		j.warn("the primary beam is below %g all over the image, so the corrected images are blank: check the shift", limit)
	}
}
