package clean

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/visage/visage/sky"
)

// Band is one of the images that are deconvolved jointly. All share one grid,
// and their PSFs one size.
type Band struct {
	Dirty, PSF *sky.Image
	Weight     float64 // its share of the joint image; the shares add up to 1
}

// A JointOperator is an Operator for all bands at once. Its thermal noise is
// that of the joint image.
type JointOperator func(ctx context.Context, models []*sky.Image) (residuals []*sky.Image, thermalNoise float64, err error)

// Component is a point, or a round Gaussian, of a model.
type Component struct {
	X, Y int       // its pixel
	FWHM float64   // in pixels; 0 for a point
	Flux []float64 // in Jy, in each band
}

// JointResult is the outcome of DeconvolveJointly. The embedded Result is of the joint image.
type JointResult struct {
	Result
	Models, Residuals []*sky.Image // of each band
	// List holds one component for each place and scale, by scale and then by pixel.
	List []Component
}

// DeconvolveJointly finds components in the weighted mean of some bands, and
// gives each band its own flux of each. If smooth is not nil, each component's
// fluxes are multiplied by that square matrix, as to fit a polynomial. With one
// band it is Deconvolve, and lists the components too.
func DeconvolveJointly(ctx context.Context, bands []Band, smooth mat.Matrix, operator JointOperator, s Settings, progress sky.Progress) (*JointResult, error) {
	result, j, err := deconvolve(ctx, bands, smooth, operator, s, progress)
	if err != nil {
		return nil, err
	}
	result.List = j.list(result.Components)
	return result, nil
}

// Mean returns the sum of images times weights, which add up to 1. A lone image is returned itself.
func Mean(images []*sky.Image, weights []float64) *sky.Image {
	if len(images) == 1 {
		return images[0]
	}
	mean := sky.NewImage(images[0].Grid)
	for i, image := range images {
		addScaled(mean, image, float32(weights[i]))
	}
	return mean
}

// joint is a deconvolver of the mean image, whose steps each band follows.
type joint struct {
	*deconvolver
	followers []*follower
	weights   []float64
	smooth    mat.Matrix
}

func (j *joint) renderBands(models []*sky.Image, count int) {
	for b, f := range j.followers {
		j.render(models[b], f.found[:count], 1)
	}
}

func (j *joint) list(count int) (list []Component) {
	order := make([]int, count)
	for i := range order {
		order[i] = i
	}
	byPlace := func(a, b int) int {
		first, second := j.found[a], j.found[b]
		return int(cmp.Or(first.scale-second.scale, first.y-second.y, first.x-second.x))
	}
	slices.SortFunc(order, byPlace)
	for k, i := range order {
		if c := j.found[i]; k == 0 || byPlace(order[k-1], i) != 0 {
			s := j.scales[c.scale]
			list = append(list, Component{int(c.x) * s.step, int(c.y) * s.step, s.fwhm, make([]float64, len(j.followers))})
		}
		for b, f := range j.followers {
			list[len(list)-1].Flux[b] += float64(f.found[i].flux)
		}
	}
	return list
}
