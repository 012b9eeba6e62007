package imaging

import (
	"cmp"
	"math"

	"github.com/visage/visage"
	"github.com/visage/visage/clean"
	"github.com/visage/visage/fits"
	"github.com/visage/visage/imaging/selfcal"
	"github.com/visage/visage/internal/options"
	"github.com/visage/visage/primarybeam"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// SummaryVersion is the version of summary.json's format. Adding a key does not change it.
const SummaryVersion = 1

// Summary is summary.json. Each key ends in its unit.
type Summary struct {
	Version     int              `json:"version"`
	Program     string           `json:"visage"`
	Inputs      []string         `json:"inputs"`
	Selection   SelectionSummary `json:"selection"`
	Data        DataSummary      `json:"data"`
	Settings    map[string]any   `json:"settings"` // as a config file would give them
	Grid        GridSummary      `json:"grid"`
	Beam        BeamSummary      `json:"beam"`
	FittedBeam  BeamSummary      `json:"fitted_beam"`
	DirtyPeak   float64          `json:"dirty_peak_jy_per_beam"`
	NoiseScales []float64        `json:"noise_scales"` // see Result.NoiseScales
	Methods     []MethodSummary  `json:"methods"`      // the one asked for comes last
	Subbands    []SubbandSummary `json:"subbands,omitempty"`
	Warnings    []string         `json:"warnings"`
	FluxesSummary

	ExtendedFlux float64         `json:"extended_flux_jy,omitempty"` // see Result.ExtendedFlux
	Selfcal      *SelfcalSummary `json:"selfcal,omitempty"`
}

// SelectionSummary says which part of the inputs was used.
type SelectionSummary struct {
	Field    int    `json:"field"`
	Windows  string `json:"spw"`
	Channels string `json:"channels"`
	Time     string `json:"time"`
	Stations string `json:"stations"`
	UVRange  string `json:"uv_range"`
	Fields   []int  `json:"fields,omitempty"` // of a mosaic; Field is the first
	Shift    string `json:"shift,omitempty"`
	// The options for reading, where they were given.
	Column      string            `json:"column,omitempty"`
	Frequency   float64           `json:"frequency_hz,omitempty"`
	UVUnit      string            `json:"uv_unit,omitempty"`
	PhaseCentre *DirectionSummary `json:"phase_centre,omitempty"`
}

// DataSummary says what was imaged.
type DataSummary struct {
	Object       string             `json:"object"`
	Telescope    string             `json:"telescope"`
	Centre       DirectionSummary   `json:"centre"`
	Frequency    float64            `json:"frequency_hz"`
	Bandwidth    float64            `json:"bandwidth_hz"`
	Pointings    int                `json:"pointings"`
	PrimaryBeams []primarybeam.Dish `json:"primary_beams,omitempty"`
	Counts       uvdata.Counts      `json:"visibilities"`
	Notes        []string           `json:"notes"` // on how the files were read
}

// DirectionSummary is a sky.Direction in degrees.
type DirectionSummary struct {
	RA      float64 `json:"ra_deg"`
	Dec     float64 `json:"dec_deg"`
	Frame   string  `json:"frame"`
	Equinox float64 `json:"equinox"`
}

// GridSummary is a Choice.
type GridSummary struct {
	Width      int     `json:"width"`
	Height     int     `json:"height"`
	Cell       float64 `json:"cell_arcsec"`
	CellReason string  `json:"cell_reason,omitempty"`
	SizeReason string  `json:"size_reason,omitempty"`
}

// BeamSummary is a sky.Beam.
type BeamSummary struct {
	Major float64 `json:"major_arcsec"`
	Minor float64 `json:"minor_arcsec"`
	PA    float64 `json:"pa_deg"`
}

// MethodSummary holds the numbers of a Reconstruction.
type MethodSummary struct {
	Method        string   `json:"method"`
	Flux          float64  `json:"flux_jy"`
	CorrectedFlux *float64 `json:"corrected_flux_jy,omitempty"` // see Response.Flux
	Peak          float64  `json:"peak_jy_per_beam"`
	ResidualRMS   float64  `json:"residual_rms_jy_per_beam"`
	ResidualPeak  float64  `json:"residual_peak_jy_per_beam"`
	ChiSquared    float64  `json:"chi_squared"`
	Iterations    int      `json:"iterations"`
	MajorCycles   int      `json:"major_cycles"`
	Stop          string   `json:"stop"`
	Time          float64  `json:"time_s"`

	FluxStd float64 `json:"flux_std_jy,omitempty"` // 1σ, from the samples

	Closures *selfcal.ClosureFit `json:"closures,omitempty"`
}

// Summary returns what summary.json holds.
func (p Products) Summary() Summary {
	r, meta := p.Result, p.Data.ImageMeta()
	s := Summary{
		Version: SummaryVersion, Program: visage.Version(), Inputs: append([]string{}, p.Inputs...), Selection: summariseSelection(p.Data, p.Selection),
		Data: DataSummary{
			Object: meta.Object, Telescope: meta.Telescope, Centre: SummariseDirection(meta.Centre),
			Pointings: len(p.Data.Pointings()), PrimaryBeams: p.Data.DishKinds(),
			Frequency: meta.Frequency, Bandwidth: meta.Bandwidth, Counts: p.Data.Counts, Notes: append([]string{}, p.Data.Notes...),
		},
		Subbands: r.Spectra.summary(), Settings: options.Values(&p.Settings), Grid: SummariseGrid(r.Choice),
		Beam: SummariseBeam(r.Beam), FittedBeam: SummariseBeam(r.FittedBeam), DirtyPeak: r.Dirty.Peak(),
		ExtendedFlux: float64(r.ExtendedFlux), Selfcal: r.Calibration.Summary(),
		NoiseScales: append([]float64{}, r.NoiseScales...), Methods: []MethodSummary{}, Warnings: append([]string{}, r.Warnings...),
	}
	s.FluxesSummary = summariseFluxes(r.Fluxes)
	for _, m := range r.Reconstructions {
		s.Methods = append(s.Methods, MethodSummary{
			Method: m.Method, Flux: float64(m.Flux), FluxStd: float64(m.FluxStd()), Peak: m.Image.Peak(),
			ResidualRMS: m.ResidualRMS, ResidualPeak: m.ResidualPeak, ChiSquared: m.ChiSquared, Closures: m.Closures,
			Iterations: m.Iterations, MajorCycles: m.MajorCycles, Stop: m.Stop, Time: m.Elapsed.Seconds(),
		})
		if r.Response != nil {
			s.Methods[len(s.Methods)-1].CorrectedFlux = new(float64(r.Response.Flux(m.Model)))
		}
	}
	return s
}

func summariseSelection(data *uvdata.Set, s uvdata.Selection) SelectionSummary {
	summary := SelectionSummary{
		Field: data.Field.ID, Windows: cmp.Or(s.Windows, "all"), Channels: cmp.Or(s.Channels, "all"),
		Time: cmp.Or(s.Time, "all"), Stations: cmp.Or(s.Stations, "all"), UVRange: cmp.Or(s.UVRange, "all"),
		Column: s.Column, Frequency: float64(s.Frequency), UVUnit: string(s.UVUnit),
	}
	if pointings := data.Pointings(); len(pointings) > 1 {
		for _, pointing := range pointings {
			summary.Fields = append(summary.Fields, pointing.ID)
		}
	}
	summary.Shift = s.Shift
	if s.PhaseCentre != nil {
		summary.PhaseCentre = new(SummariseDirection(*s.PhaseCentre))
	}
	return summary
}

// SummariseGrid returns a choice as summary.json gives it.
func SummariseGrid(c Choice) GridSummary {
	return GridSummary{c.Grid.Width, c.Grid.Height, c.Grid.Cell.In(sky.Arcsec), c.CellReason, c.SizeReason}
}

// SummariseDirection returns a direction as summary.json gives it.
func SummariseDirection(d sky.Direction) DirectionSummary {
	return DirectionSummary{fits.RightAscension(d), d.Dec.In(sky.Degree), d.Frame, d.Equinox}
}

// SummariseBeam returns a beam as summary.json gives it.
func SummariseBeam(b sky.Beam) BeamSummary {
	return BeamSummary{b.Major.In(sky.Arcsec), b.Minor.In(sky.Arcsec), b.PA.In(sky.Degree)}
}

// SubbandSummary holds the numbers of a Subband.
type SubbandSummary struct {
	Plane       int         `json:"channel"`
	Frequency   float64     `json:"mean_frequency_hz"`
	Weight      float64     `json:"weight"`
	Beam        BeamSummary `json:"beam"`
	Flux        float64     `json:"flux_jy"`
	ResidualRMS float64     `json:"residual_rms_jy_per_beam"`
}

func (s *Spectra) summary() (list []SubbandSummary) {
	for i := 0; s != nil && i < len(s.Subbands); i++ {
		band := s.Subbands[i]
		entry := SubbandSummary{Plane: band.Plane, Frequency: band.Frequency, Weight: band.Weight, Beam: SummariseBeam(band.Beam)}
		if entry.ResidualRMS, _ = clean.Measure(band.Residual); band.Model != nil {
			entry.Flux = float64(clean.Flux(band.Model))
		}
		list = append(list, entry)
	}
	return list
}

// ifFinite returns nil for what JSON cannot hold.
func ifFinite(value float64) *float64 {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return nil
	}
	return &value
}
