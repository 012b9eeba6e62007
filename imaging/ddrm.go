package imaging

import (
	"context"
	"fmt"
	"github.com/visage/visage/clean"
	"github.com/visage/visage/gridding"
	"math"
	"os"
	"slices"
	"time"

	"github.com/visage/visage/diffusion"
	"github.com/visage/visage/sky"
)

func init() { register("ddrm", ddrm) }

// ddrm runs multi-scale CLEAN, and then samples the prior from its model on.
func ddrm(ctx context.Context, j *job) error {
	s := j.settings
	prior, err := diffusion.LoadPrior(s.Prior)
	if err != nil {
		return err
	}
	device, err := diffusion.OpenDevice(s.Device, s.CUDALibraries)
	if err != nil {
		return err
	}
	defer func() { _ = device.Close() }() // the samples are on the host by then

	baseline, err := j.clean(ctx, "multiscale")
	if err != nil {
		return err
	}
	started := time.Now()
	data, err := j.samplerData(ctx, baseline.Model)
	if err != nil {
		return err
	}
	sampler := diffusion.Sampler{
		Prior: &prior.Model, Device: device, Steps: s.Steps,
		Schedule: diffusion.Schedule(s.Schedule), Seed: s.Seed, Progress: j.progress,
	}
	model, restored := newMoments(j.Grid), newMoments(j.Grid)
	err = sampler.Sample(ctx, data, s.Samples, func(sample *sky.Image) {
		model.add(sample)
		restored.add(j.convolve(sample))
	})
	if err != nil {
		return err
	}
	r, err := j.reconstruct(ctx, "ddrm", model.average(), started)
	if err != nil {
		return err
	}
	if os.Getenv("DBG") != "" {
		nat, _ := j.noiseOperator()
		res, _, _ := nat.Residual(ctx, r.Model)
		br, _ := j.operator.Reweighted(gridding.Weighting{Scheme: gridding.Briggs, BandScale: j.NoiseScales})
		a, _ := clean.Measure(data.Residual)
		b, _ := clean.Measure(res)
		n := 0
		for _, c := range data.Cores {
			if c {
				n++
			}
		}
		fmt.Fprintf(os.Stderr, "\nnatural/thermal clean %.2f ddrm %.2f; briggs/thermal clean %.2f ddrm %.2f; br/nat %.2f chi2 %.3f cores %d minmodel %.1f %.1f\n", a/data.Noise, b/data.Noise, baseline.ResidualRMS/br.Noise(), r.ResidualRMS/br.Noise(), br.Noise()/data.Noise, r.ChiSquared, n, float64(slices.Min(baseline.Model.Pix))/data.Noise, float64(slices.Min(r.Model.Pix))/data.Noise)
	}
	r.ModelStd, r.ImageStd = model.errorMap(), restored.errorMap()
	r.Iterations, r.Stop = s.Steps, fmt.Sprintf("it drew %d samples on %s", s.Samples, device.Name())
	return nil
}

// samplerData describes the job's data to a sampler that starts from a model.
func (j *job) samplerData(ctx context.Context, start *sky.Image) (*diffusion.Visibilities, error) {
	natural, err := j.noiseOperator()
	if err != nil {
		return nil, err
	}
	residual := func(ctx context.Context, model *sky.Image) (*sky.Image, error) {
		image, _, err := natural.Residual(ctx, model)
		return image, err
	}
	data := &diffusion.Visibilities{Start: start, Noise: 1 / math.Sqrt(natural.WeightSum()), Support: onSky(j.mask, j.Grid)}
	data.Cores = brightCores(start, j.FittedBeam, data.Noise)
	if data.PSF, err = natural.DoubledPSF(ctx); err != nil {
		return nil, err
	}
	if data.Residual, err = residual(ctx, start); err != nil {
		return nil, err
	}
	radius := min(1, float64(max(j.Grid.Width, j.Grid.Height))*float64(j.Grid.Cell)/2)
	if math.Pi*j.coverage.deepest*radius*radius > diffusion.T.Flat {
		data.Refresh = residual
	}
	return data, nil
}
