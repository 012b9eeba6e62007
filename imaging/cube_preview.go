package imaging

import (
	"fmt"
	"math"
	"slices"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/imaging/report"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

const (
	previewColumns = 4
	// The preview spans the channels whose flux, or dirty peak, is this share of the way from the lowest to the highest.
	previewShare = 0.2
)

// preview lays out channel maps across the line, a row for each Stokes
// parameter. Those of one parameter share a colour scale.
func (a *assembly) preview() (report.Figure, error) {
	product, meta := "image.fits", a.Meta
	if !a.Settings.deconvolves() {
		product = "dirty.fits"
	}
	figure := titledFigure(meta, "centre "+meta.Centre.String(), fmt.Sprintf("%d × %s", a.Axis.Planes, sky.Frequency(a.Axis.Step)))
	channels, beams := a.previewChannels(), a.beamsOf(product)
	var panels []report.Panel
	for s, stokes := range a.Stokes {
		var images []*sky.Image
		var noise, extreme float64
		for _, channel := range channels {
			image := sky.NewImage(a.Grid)
			if err := a.read(image, product, s*a.Axis.Planes+channel); err != nil {
				return figure, err
			}
			_, peak := clean.Measure(image)
			images, noise, extreme = append(images, image), max(noise, clean.Noise(image)), max(extreme, peak)
		}
		scale := report.Brightness(noise, images...)
		if stokes != uvdata.StokesI {
			scale = report.Residual(max(noise, extreme/10))
		}
		for i, channel := range channels {
			panels = append(panels, report.Panel{
				Title: fmt.Sprintf("%v at %s", stokes, a.ChannelLabel(channel)), Note: fmt.Sprint("channel ", channel),
				Image: images[i], Scale: scale, Per: "beam", Beam: beams[s*a.Axis.Planes+channel],
			})
		}
	}
	columns := min(len(channels), previewColumns)
	if columns == 1 {
		columns = 2
	}
	figure.Rows = slices.Collect(slices.Chunk(panels, columns))
	return figure, nil
}

func (a *assembly) previewChannels() (picked []int) {
	var channels []int
	var peaks []float64
	for channel, p := range a.planes[:a.Axis.Planes] {
		if p.hasData() {
			strength := p.Summary.DirtyPeak
			if a.Settings.deconvolves() {
				strength = math.Abs(p.Summary.Final().Flux)
			}
			channels, peaks = append(channels, channel), append(peaks, strength)
		}
	}
	if channels == nil {
		return []int{0}
	}
	count := previewColumns
	if len(a.Stokes) == 1 {
		count *= 2
	}
	level := slices.Min(peaks) + previewShare*(slices.Max(peaks)-slices.Min(peaks))
	first, last := 0, len(peaks)-1
	for last-first >= count && min(peaks[first], peaks[last]) < level {
		if peaks[first] < peaks[last] {
			first++
		} else {
			last--
		}
	}
	count = min(count, last-first+1)
	for i := range count {
		picked = append(picked, channels[first+(2*i+1)*(last-first+1)/(2*count)])
	}
	return picked
}
