package imaging

import (
	"context"
	"slices"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/diffusion"
	"github.com/visage/visage/fits"
	"github.com/visage/visage/sky"
)

const (
	// leastBinsPerBeam span the minor axis of the natural beam.
	leastBinsPerBeam = 3.75
	// Bins must keep this share of the start's flux within the support.
	binnedShare = 0.98
	// Bins would widen a point, which shows once it is this many times the noise.
	unbinnedPoint = 20
	leastBins     = 32 // a side
)

// bins are a coarser grid, on which a network samples an image whose cells are
// much finer than its beam. What it knows of the sky is in pixels, so its answer
// would otherwise depend on the cell. The image is the bins' bilinear
// interpolation, x = Bc, and they are fitted exactly, with BᵀHB for H.
type bins struct {
	side int // in pixels
	fine sky.Grid
}

// binned returns the data as a sampler is to see them, and the way from its images back to the job's.
func (d *samplerData) binned(ctx context.Context) (*diffusion.Visibilities, func(*sky.Image) *sky.Image, error) {
	g := d.Start.Grid
	b := bins{min(int(clean.FitBeam(d.PSF).Minor.In(g.Cell)/leastBinsPerBeam), min(g.Width, g.Height)/leastBins), g}
	if b.side < 2 || d.pointed {
		return &d.Visibilities, unchanged, nil
	}
	v := &diffusion.Visibilities{Noise: d.Noise, NoiseOf: d.NoiseOf, PSF: b.reduce(b.smooth(d.PSF)), Support: b.within(d.Support)}
	v.Start = fits.Scaled(b.reduce(d.Start), float64(b.side*b.side))
	for i, inside := range v.Support {
		if !inside {
			v.Start.Pix[i] = 0
		}
	}
	if clean.Flux(v.Start) < binnedShare*clean.Flux(d.Start) {
		return &d.Visibilities, unchanged, nil
	}
	residualOf := func(ctx context.Context, model *sky.Image) (*sky.Image, error) {
		residual, err := d.residualOf(ctx, b.expand(model))
		if err != nil {
			return nil, err
		}
		return b.reduce(residual), nil
	}
	if d.Refresh != nil {
		v.Refresh = residualOf
	}
	v.PSF = v.PSF.Reframe(2*v.Start.Width, 2*v.Start.Height)
	var err error
	v.Residual, err = residualOf(ctx, v.Start)
	return v, b.expand, err
}

func unchanged(image *sky.Image) *sky.Image { return image }

// smooth convolves with the tent of unit sum that reaches from a bin to the next.
func (b bins) smooth(image *sky.Image) *sky.Image {
	across, both := sky.NewImage(image.Grid), sky.NewImage(image.Grid)
	for off := 1 - b.side; off < b.side; off++ {
		weight := float32(b.side-max(off, -off)) / float32(b.side*b.side)
		for y := range image.Height {
			addScaled(across.Row(y)[max(0, off):], image.Row(y)[max(0, -off):], weight)
		}
	}
	for off := 1 - b.side; off < b.side; off++ {
		weight := float32(b.side-max(off, -off)) / float32(b.side*b.side)
		addScaled(both.Pix[max(0, off)*image.Width:], across.Pix[max(0, -off)*image.Width:], weight)
	}
	return both
}

// addScaled stops at the end of the shorter slice.
func addScaled(dst, src []float32, factor float32) {
	for i, v := range src[:min(len(dst), len(src))] {
		dst[i] += factor * v
	}
}

// each visits the bins of a fine grid, which share its centre, with their pixels.
func (b bins) each(fine sky.Grid, visit func(bin, pixel int)) {
	coarse := b.coarse(fine)
	for i := range coarse.Len() {
		x, y := fine.Width/2+b.side*(i%coarse.Width-coarse.Width/2), fine.Height/2+b.side*(i/coarse.Width-coarse.Height/2)
		visit(i, y*fine.Width+x)
	}
}

func (b bins) coarse(fine sky.Grid) sky.Grid {
	count := func(pixels int) int { return pixels/2/b.side + (pixels-1-pixels/2)/b.side + 1 }
	return sky.Grid{Width: count(fine.Width), Height: count(fine.Height), Cell: fine.Cell * sky.Angle(b.side)}
}

// reduce applies Bᵀ.
func (b bins) reduce(image *sky.Image) *sky.Image {
	smoothed, binned := b.smooth(image), sky.NewImage(b.coarse(image.Grid))
	b.each(image.Grid, func(bin, pixel int) { binned.Pix[bin] = smoothed.Pix[pixel] })
	return binned
}

// expand applies B, which keeps the flux.
func (b bins) expand(binned *sky.Image) *sky.Image {
	image := sky.NewImage(b.fine)
	b.each(b.fine, func(bin, pixel int) { image.Pix[pixel] = binned.Pix[bin] })
	return b.smooth(image)
}

// within marks the bins that lie wholly in a support, which may be nil, and in the image.
func (b bins) within(support []bool) []bool {
	inside := &sky.Image{Grid: b.fine, Pix: slices.Repeat([]float32{1}, b.fine.Len())}
	for i, allowed := range support {
		if !allowed {
			inside.Pix[i] = 0
		}
	}
	shares := b.reduce(inside).Pix
	whole := make([]bool, len(shares))
	for i, share := range shares {
		whole[i] = share > 1-0.5/float32(b.side*b.side*b.side*b.side) // half the tent's least weight
	}
	return whole
}
