// Package imaging runs whole jobs: from visibilities to dirty, CLEAN and
// diffusion images, and the numbers that say how well each fits the data.
package imaging

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// Run images data, which it does not change.
func Run(ctx context.Context, data *uvdata.Set, s Settings, progress sky.Progress) (*Result, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	if s.IsCube() {
		return nil, errors.New("these settings ask for a cube, which PlanCube makes")
	}
	if err := s.checkPrior(); err != nil {
		return nil, err
	}
	deconvolve, ok := methods[s.Method]
	if !ok {
		return nil, fmt.Errorf("the method %q is not built into this program", s.Method)
	}
	parts, started := s.parts, time.Now()
	s.parts = nil // they are not those of any job that this one starts
	if s.cube.signed && s.Method == "iuwt" {
		deconvolve = signed(deconvolve)
	}
	s.forRun, s.needsSamples = true, s.SaveSamples || parts.holdsSamples()
	j, err := startJob(ctx, data, s, progress)
	if err != nil {
		return nil, err
	}
	if j.settings.Method != s.Method { // for want of memory
		deconvolve = methods[j.settings.Method]
	}
	regions, err := j.readRegions()
	if err != nil {
		return nil, err
	}
	if err := j.runKeeping(ctx, deconvolve, parts, started); err != nil {
		return nil, err
	}
	if err := j.judge(ctx); err != nil {
		return nil, err
	}
	if err := j.finishCalibration(ctx); err != nil {
		return nil, err
	}
	if err := j.drawBeam(); err != nil {
		return nil, err
	}
	if j.Rejected != nil {
		j.warn("%s's residual is %.1f times CLEAN's, so its image is dropped, and the image is CLEAN's, with no error maps: %s",
			j.Rejected.Title(), j.Rejected.ResidualRMS/j.Final().ResidualRMS, s.poorFitAdvice())
	}
	if s.SaveSourceList {
		j.Components = j.listComponents()
	}
	if err := j.measureFluxes(regions); err != nil {
		return nil, err
	}
	return j.Result, nil
}

// ChooseGrid returns the grid that Run would use. Unless the settings give the
// size, that takes a quick look at where the emission is.
func ChooseGrid(ctx context.Context, data *uvdata.Set, s Settings) (Choice, error) {
	if err := s.Validate(); err != nil {
		return Choice{}, err
	}
	j := &job{Result: &Result{}, data: data, settings: s}
	err := j.chooseGrid(ctx)
	return j.Choice, err
}
