package imaging

import (
	"context"

	"github.com/visage/visage/gridding"
	"github.com/visage/visage/imaging/mosaic"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// operator is all that a method needs of the visibilities. Each call means what
// it does on a [gridding.Operator].
type operator interface {
	WeightSum() float64
	Noise() float64
	Dirty(ctx context.Context) (*sky.Image, error)
	PSF(ctx context.Context) (*sky.Image, error)
	DoubledPSF(ctx context.Context) (*sky.Image, error)
	Residual(ctx context.Context, model *sky.Image) (*sky.Image, gridding.Fit, error)
	Fit(ctx context.Context, model *sky.Image) (gridding.Fit, error)
	NoiseImage(ctx context.Context, seed uint64) (*sky.Image, error)
	Reweighted(weighting gridding.Weighting) (operator, error)
}

// newOperator returns the operator of any data, be they one pointing or a mosaic.
// It may use spare memory to save time.
func newOperator(ctx context.Context, data *uvdata.Set, grid sky.Grid, weighting gridding.Weighting, options gridding.Options, spare uvdata.Bytes) (operator, error) {
	if mosaic.Is(data) {
		o, err := mosaic.NewOperatorWithin(ctx, data, grid, weighting, options, spare/2)
		return manyPointings{o}, err
	}
	o, err := gridding.NewOperator(data.Bands, grid, weighting, options)
	return onePointing{o}, err
}

// weighting returns the imaging weights that the settings ask for.
func (s Settings) weighting() (gridding.Weighting, error) {
	scheme, err := gridding.ParseScheme(s.Weight)
	return gridding.Weighting{Scheme: scheme, Robust: s.Robust, Taper: sky.Beam(s.Taper)}, err
}

// onePointing is the operator of data that all see the sky through one beam.
type onePointing struct{ *gridding.Operator }

func (p onePointing) Reweighted(weighting gridding.Weighting) (operator, error) {
	o, err := p.Operator.Reweighted(weighting)
	return onePointing{o}, err
}

// manyPointings is the operator of a mosaic.
type manyPointings struct{ *mosaic.Operator }

func (m manyPointings) Reweighted(weighting gridding.Weighting) (operator, error) {
	o, err := m.Operator.Reweighted(weighting)
	return manyPointings{o}, err
}
