package imaging

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/visage/visage"
	"github.com/visage/visage/fits"
	"github.com/visage/visage/internal/options"
)

// swollenBeam is the common beam's area, over the median plane's, that earns a warning.
const swollenBeam = 2

// CubeSummary is a cube's summary.json. Each key ends in its unit.
type CubeSummary struct {
	Version       int              `json:"version"`
	Program       string           `json:"visage"`
	Inputs        []string         `json:"inputs"`
	Selection     SelectionSummary `json:"selection"`
	Data          CubeDataSummary  `json:"data"`
	Settings      map[string]any   `json:"settings"`
	Grid          GridSummary      `json:"grid"`
	SpectralFrame string           `json:"spectral_frame"`
	RestFrequency float64          `json:"rest_frequency_hz,omitempty"`
	Planes        []PlaneSummary   `json:"planes"` // in the order of the FITS files
	Warnings      []string         `json:"warnings"`
}

// CubeDataSummary is a DataSummary that counts only the usable visibilities, of all planes.
type CubeDataSummary struct {
	DataSummary
	Counts struct {
		Usable int `json:"usable"`
	} `json:"visibilities"`
}

// PlaneSummary holds the numbers of one plane. A blank one has no visibilities.
type PlaneSummary struct {
	Stokes        string           `json:"stokes"`
	Channel       int              `json:"channel"`
	Frequency     float64          `json:"frequency_hz"`                // on the cube's axis
	Velocity      *float64         `json:"velocity_km_per_s,omitempty"` // by the radio convention
	MeanFrequency float64          `json:"mean_frequency_hz"`           // of its visibilities
	Visibilities  int              `json:"visibilities"`
	Beam          BeamSummary      `json:"beam"`
	FittedBeam    BeamSummary      `json:"fitted_beam"`
	DirtyPeak     float64          `json:"dirty_peak_jy_per_beam"`
	Methods       []MethodSummary  `json:"methods"` // before any smoothing to Beam
	Subbands      []SubbandSummary `json:"subbands,omitempty"`
}

// Final returns the numbers of the plane's image, which are zero if it has none.
func (p PlaneSummary) Final() MethodSummary {
	if len(p.Methods) == 0 {
		return MethodSummary{}
	}
	return p.Methods[len(p.Methods)-1]
}

func (a *assembly) summary() *CubeSummary {
	meta, band := a.Meta, a.Axis.Range(0, a.Axis.Planes)
	s := &CubeSummary{
		Version: SummaryVersion, Program: visage.Version(), Inputs: a.Inputs,
		Selection: a.Selected,
		Data: CubeDataSummary{DataSummary: DataSummary{
			Object: meta.Object, Telescope: meta.Telescope, Centre: SummariseDirection(meta.Centre), Pointings: a.Pointings, PrimaryBeams: a.Dishes,
			Frequency: (a.Axis.Centre(0) + a.Axis.Centre(a.Axis.Planes-1)) / 2, Bandwidth: band.High - band.Low, Notes: append([]string{}, a.Notes...),
		}},
		Settings: options.Values(&a.Settings), Grid: SummariseGrid(a.Choice),
		SpectralFrame: meta.SpectralFrame, RestFrequency: meta.RestFrequency, Warnings: a.warnings(),
	}
	for index, p := range a.planes {
		stokes, channel := a.Plane(index)
		entry := p.Summary
		entry.Stokes, entry.Channel, entry.Frequency = stokes.String(), channel, a.Axis.Centre(channel)
		entry.Beam, entry.Methods = SummariseBeam(a.beams[index]), append([]MethodSummary{}, entry.Methods...)
		if a.HasVelocities() {
			entry.Velocity = new(fits.RadioVelocity(entry.Frequency, meta.RestFrequency) / 1e3)
		}
		s.Planes = append(s.Planes, entry)
		s.Data.Counts.Usable += entry.Visibilities
	}
	return s
}

// emptyModel is in each method's warning that it found nothing.
const emptyModel = "the model is empty"

var numbers = regexp.MustCompile(`[\d.]+`)

// warnings gives each kind once. A plane with nothing in it is usual, unless all are so.
func (a *assembly) warnings() []string {
	type kind struct {
		text   string
		planes []int
	}
	var kinds []*kind
	known := map[string]*kind{}
	anyEmission := slices.ContainsFunc(a.planes, func(p *plane) bool {
		return p.hasData() && p.Summary.Methods != nil && p.Summary.Methods[0].Iterations > 0
	})
	var areas []float64
	for index, p := range a.planes {
		texts := p.Warnings
		if p.hasData() {
			areas = append(areas, p.Beam.Area(1))
		} else {
			texts = []string{"there are no usable visibilities, so it is blank"}
		}
		for _, text := range texts {
			key := numbers.ReplaceAllString(text, "")
			if anyEmission && strings.Contains(text, emptyModel) || slices.Contains(a.Warnings, text) {
				continue
			} else if known[key] == nil {
				known[key] = &kind{text: text}
				kinds = append(kinds, known[key])
			}
			known[key].planes = append(known[key].planes, index)
		}
	}
	all := append([]string{}, a.Warnings...)
	for _, k := range kinds {
		where := a.planeName(k.planes[0])
		if len(k.planes) > 1 {
			where += fmt.Sprintf(", and %d more of the %d planes", len(k.planes)-1, len(a.planes))
		}
		all = append(all, where+": "+k.text)
	}
	slices.Sort(areas)
	if ratio := a.beams[0].Area(1) / areas[len(areas)/2]; a.Settings.CommonBeam && ratio > swollenBeam {
		all = append(all, fmt.Sprintf("the common beam has %.1f times the area of a typical plane's: leave out the channels with the widest beams, or leave out common-beam", ratio))
	}
	return all
}
