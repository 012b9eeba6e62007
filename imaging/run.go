// Package imaging runs whole jobs: from visibilities to dirty, CLEAN and
// diffusion images, and the numbers that say how well each fits the data.
package imaging

import (
	"context"
	"errors"

	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// Run images data, which it does not change.
func Run(ctx context.Context, data *uvdata.Set, s Settings, progress sky.Progress) (*Result, error) {
	return nil, errors.ErrUnsupported
}

// ChooseGrid returns the grid that Run would use.
func ChooseGrid(ctx context.Context, data *uvdata.Set, s Settings) (Choice, error) {
	return Choice{}, errors.ErrUnsupported
}
