// Package gridding transforms between images and visibilities.
//
// With l east, m north, n = √(1−l²−m²) and uvw in wavelengths, the measurement
// operator A takes an image I in Jy per pixel to
//
//	V = Σ I exp(+2πi(ul + vm + w(n−1))).
//
// A [Plan] applies A and its adjoint to a chosen accuracy. An [Operator] adds
// the data and a [Weighting], and makes dirty, PSF and residual images.
//
// Values for a list of bands are one slice for each band, indexed like its Vis.
package gridding

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/visage/visage/internal/memory"
	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// The accuracies on offer. float32 allows no better.
const (
	DefaultAccuracy = 1e-4
	BestAccuracy    = 1e-5
	WorstAccuracy   = 1e-2
)

// MaxSide is the most pixels along one side of a plan's grid.
const MaxSide = 1 << 15

// Options adjust a plan. The zero value is right for imaging.
type Options struct {
	// Accuracy bounds the rms error of the visibilities of a point source
	// anywhere in the image, relative to its flux. Zero is DefaultAccuracy.
	Accuracy float64
	// IgnoreW takes the sky to be flat: no w-term, and no horizon.
	IgnoreW bool
	// Flagged includes samples of zero weight, so that they are predicted too.
	// A band with no weights at all is always included whole.
	Flagged bool
}

// Plan is the transform between one grid and one set of samples. Pixels beyond
// the horizon are ignored in models and zero in images. Each call uses all
// cores, so concurrent calls take turns.
type Plan struct {
	bands    []uvdata.Band
	chunks   []chunk
	cache    *memory.Cache
	samples  int
	grid     sky.Grid
	accuracy float64
	layout
	frame  frame
	groups []group
	pixels pixelTables
	fourier

	mutex sync.Mutex
	work  workspace
}

// NewPlan sorts the samples of bands for grid. It reads their weights, and
// keeps referring to their rows and frequencies, which must not change.
func NewPlan(bands []uvdata.Band, grid sky.Grid, options Options) (*Plan, error) {
	options.Accuracy = cmp.Or(options.Accuracy, DefaultAccuracy)
	if !(options.Accuracy >= BestAccuracy && options.Accuracy <= WorstAccuracy) {
		return nil, fmt.Errorf("accuracy %g is not on offer: choose one from %g to %g", options.Accuracy, BestAccuracy, WorstAccuracy)
	}
	if err := checkGrid(grid); err != nil {
		return nil, err
	}
	reach, err := measure(bands, options.Flagged)
	if err != nil {
		return nil, err
	}
	p := &Plan{bands: slices.Clone(bands), chunks: chunksOf(bands), cache: cacheOf(bands), grid: grid, accuracy: options.Accuracy}
	if p.layout, err = chooseLayout(grid, reach, options); err != nil {
		return nil, err
	}
	p.frame = p.newFrame()
	if p.groups, err = p.formGroups(options.Flagged); err != nil {
		return nil, err
	}
	p.pixels = p.newPixelTables(options.IgnoreW)
	p.fourier = p.newFourier()
	return p, nil
}

func checkGrid(grid sky.Grid) error {
	if min(grid.Width, grid.Height) < 1 || max(grid.Width, grid.Height) > MaxSide {
		return fmt.Errorf("cannot grid %d×%d pixels: each side must be from 1 to %d", grid.Width, grid.Height, MaxSide)
	}
	if !(grid.Cell > 0) || math.IsInf(float64(grid.Cell), 0) {
		return fmt.Errorf("cannot grid with a cell of %g rad: it must be positive", float64(grid.Cell))
	}
	return nil
}

func checkShape[T any](bands []uvdata.Band, values [][]T, what string) error {
	if len(values) != len(bands) {
		return fmt.Errorf("got %s for %d bands, not %d", what, len(values), len(bands))
	}
	for b, band := range bands {
		if len(values[b]) != len(band.Rows)*len(band.Freq) {
			return fmt.Errorf("band %d has %d %s for %d rows of %d channels", b, len(values[b]), what, len(band.Rows), len(band.Freq))
		}
	}
	return nil
}

// Grid is the geometry of the plan's images.
func (p *Plan) Grid() sky.Grid { return p.grid }

// Len is the number of samples in the plan.
func (p *Plan) Len() int { return p.samples }

// WorkingMemory is what a transform takes beyond its images and what there is
// for each sample. It depends on how much of the uv plane the samples fill.
func (p *Plan) WorkingMemory() uvdata.Bytes {
	return 4 * uvdata.Bytes(len(p.pixels.phase)+p.pixels.strips*(p.canvasStride()+p.stride)+p.mostPatches*p.patchSize())
}

// String says what the plan chose.
func (p *Plan) String() string {
	planes := 0
	for _, g := range p.groups {
		planes += len(g.steps)
	}
	return fmt.Sprintf("%d×%d cells, support %d, %d w-planes", p.sizeU, p.sizeV, p.kernel.support, planes)
}

// Predict returns the visibilities A·model, with zeros for samples that the
// plan leaves out. The model is in Jy/pixel on the plan's grid.
func (p *Plan) Predict(ctx context.Context, model *sky.Image) ([][]complex64, error) {
	vis := byBand(p.bands, memory.Make[complex64](countSamples(p.bands)))
	// A new page that is first read, and then written, is faulted in twice.
	parallel.For(len(p.chunks), func(_, i int) { clear(partOf(p.chunks[i], vis)) })
	if err := p.predict(ctx, vis, model, 1); err != nil {
		return nil, err
	}
	return vis, nil
}

// Adjoint returns Re Aᴴ(weights·vis), not normalised. Nil weights count as 1.
func (p *Plan) Adjoint(ctx context.Context, vis [][]complex64, weights [][]float32) (*sky.Image, error) {
	if err := checkShape(p.bands, vis, "visibilities"); err != nil {
		return nil, err
	}
	if weights != nil {
		if err := checkShape(p.bands, weights, "weights"); err != nil {
			return nil, err
		}
	}
	return p.image(ctx, vis, weights, 1)
}
