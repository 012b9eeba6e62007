package mosaic

import (
	"context"
	"math"
	"slices"

	"github.com/visage/visage/gridding"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// A point's sidelobes fade with distance, as fewer pointings see both places. The
// typical PSF is therefore the parts' PSFs times a Gaussian, which stands for the
// autocorrelation of their patterns over that of the response. Unlike that ratio,
// a Gaussian keeps convolution with the PSF positive, as the solvers need.

// faded, in e-folds, is where the PSF is cut off.
const faded = 12

// lag is the distance, in pixels, at which the Gaussian is matched.
func (f *facet) lag() int {
	return max(1, min(int(f.pattern.Radius(0.5).In(f.grid.Cell)), min(f.grid.Width, f.grid.Height)/4))
}

// falloff returns a in the Gaussian exp(−a·d²) that equals an image's autocorrelation at a lag.
func falloff(image *sky.Image, lag int) float64 {
	var together, alone float64
	step := max(1, lag/8)
	for y := 0; y < image.Height; y += step {
		for x := 0; x < image.Width; x += step {
			value := float64(image.At(x, y))
			alone += 2 * value * value
			if x+lag < image.Width {
				together += value * float64(image.At(x+lag, y))
			}
			if y+lag < image.Height {
				together += value * float64(image.At(x, y+lag))
			}
		}
	}
	if together == 0 {
		return 0
	}
	return math.Log(alone/together) / float64(lag*lag)
}

// PSF returns the response to a point at a typical place, which peaks at 1.
func (o *Operator) PSF(ctx context.Context) (*sky.Image, error) { return o.framedPSF(ctx, 1) }

// DoubledPSF is PSF on a grid of twice the width and height. Convolution with
// it only approaches the true operator, which [Operator.Residual] applies.
func (o *Operator) DoubledPSF(ctx context.Context) (*sky.Image, error) { return o.framedPSF(ctx, 2) }

func (o *Operator) framedPSF(ctx context.Context, times int) (_ *sky.Image, err error) {
	o.psfMutex.Lock()
	defer o.psfMutex.Unlock()
	if o.psf == nil {
		if o.psf, err = o.makePSF(ctx); err != nil {
			return nil, err
		}
	}
	return o.psf.Reframe(times*o.grid.Width, times*o.grid.Height), nil
}

// family is the facets of one pair of dishes, which share a Gaussian.
type family struct {
	members        []int
	share, falloff float64
}

func (o *Operator) families() (all []family) {
	ofResponse := map[int]float64{}
	for k, f := range o.facets {
		i := slices.IndexFunc(all, func(g family) bool { return o.facets[g.members[0]].dishes == f.dishes })
		if i < 0 {
			i, all = len(all), append(all, family{})
		}
		if _, ok := ofResponse[f.lag()]; !ok {
			ofResponse[f.lag()] = falloff(o.response, f.lag())
		}
		g := &all[i]
		g.members, g.share = append(g.members, k), g.share+o.share(k)
		g.falloff += o.share(k) * (f.falloff - ofResponse[f.lag()])
	}
	for i, g := range all {
		if all[i].falloff = 0; g.falloff > 0 {
			all[i].falloff = g.falloff / g.share
		}
	}
	return all
}

// share is the part of the PSF's peak that comes from one facet.
func (o *Operator) share(k int) float64 {
	return o.terms[k].weight * o.facets[k].energy / (o.weightSum * o.energy)
}

func (o *Operator) makePSF(ctx context.Context) (*sky.Image, error) {
	families, side := o.families(), 0
	for _, g := range families {
		side = max(side, 2*int(min(math.Sqrt(faded/g.falloff)+8, gridding.MaxSide/2)))
	}
	psf := sky.NewImage(sky.Grid{Width: min(side, 2*o.grid.Width), Height: min(side, 2*o.grid.Height), Cell: o.grid.Cell})
	for _, g := range families {
		for members := g.members; len(members) > 0; {
			count := o.fitting(members)
			sidelobes, err := o.plainPSF(ctx, members[:count], psf.Grid)
			if err != nil {
				return nil, err
			}
			g.addFaded(psf, sidelobes)
			members = members[count:]
		}
	}
	return psf, nil
}

// fitting returns how many of some facets, and at least one, to grid together.
func (o *Operator) fitting(members []int) int {
	samples := 0
	for i, k := range members {
		if samples += o.facets[k].samples(); i > 0 && bytesPerSample*samples > keptBytes/4 {
			return i
		}
	}
	return len(members)
}

func (g family) addFaded(psf, sidelobes *sky.Image) {
	across := make([]float32, psf.Width)
	for x := range across {
		across[x] = g.fade(x - psf.Width/2)
	}
	for y := range psf.Height {
		down, row := g.fade(y-psf.Height/2), psf.Row(y)
		for x, value := range sidelobes.Row(y) {
			row[x] += value * down * across[x]
		}
	}
}

func (g family) fade(pixels int) float32 {
	return float32(math.Exp(-min(2*faded, g.falloff*float64(pixels)*float64(pixels))))
}

// plainPSF grids the imaging weights of some facets in one pass, with no w-term.
func (o *Operator) plainPSF(ctx context.Context, members []int, grid sky.Grid) (*sky.Image, error) {
	bands, values := make([][]uvdata.Band, len(members)), make([][][]complex64, len(members))
	if err := each(ctx, 0, len(members), func(i int) error {
		k := members[i]
		f, scale := o.facets[k], float32(o.share(k)/o.terms[k].sum)
		bands[i] = f.bands(o.data)
		weights, err := f.own(o.weighting).Weights(bands[i], f.grid)
		for b, band := range weights {
			for s, weight := range band {
				bands[i][b].Vis[s] = complex(scale*weight, 0)
			}
			values[i] = append(values[i], bands[i][b].Vis)
		}
		return err
	}); err != nil {
		return nil, err
	}
	plan, err := gridding.NewPlan(slices.Concat(bands...), grid, gridding.Options{Accuracy: o.options.Accuracy, IgnoreW: true})
	if err != nil {
		return nil, err
	}
	return plan.Adjoint(ctx, slices.Concat(values...), nil)
}
