package imaging

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// job is what a method works on. The embedded Result has the grid, the beam,
// the dirty image and the PSF.
type job struct {
	*Result
	data     *uvdata.Set
	settings Settings
	progress sky.Progress
}

func (j *job) warn(format string, args ...any) {
	j.Warnings = append(j.Warnings, fmt.Sprintf(format, args...))
}

// reconstruct takes the residual of a model from the visibilities, restores
// it, measures it, and adds it to the result. The first call sets NoiseScales.
func (j *job) reconstruct(ctx context.Context, name string, model *sky.Image, started time.Time) (*Reconstruction, error) {
	return nil, errors.ErrUnsupported
}

// noiseWeights returns 1/σ² for each sample of each band, once NoiseScales is set.
func (j *job) noiseWeights() [][]float32 { return nil }

// cleaned is a CLEAN reconstruction, with what a sampler needs to start from it.
type cleaned struct {
	*Reconstruction
	points *sky.Image // the part of the model that is made of scale 0, in Jy/pixel
	mask   []bool     // by pixel: where CLEAN found emission
	noise  float64    // of the residual, in Jy/beam
}

// clean runs "hogbom" or "multiscale", and adds its reconstruction to the result.
func (j *job) clean(ctx context.Context, name string) (*cleaned, error) {
	return nil, errors.ErrUnsupported
}
