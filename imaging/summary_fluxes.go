package imaging

import "github.com/visage/visage/sky"

// FluxesSummary is Fluxes in summary.json.
type FluxesSummary struct {
	LargestScale  float64       `json:"largest_scale_arcsec"`
	Regions       []AreaSummary `json:"regions"`
	Unconstrained []AreaSummary `json:"unconstrained_sources"`
}

// AreaSummary is an AreaFlux.
type AreaSummary struct {
	Line         int              `json:"line,omitempty"`
	Label        string           `json:"label,omitempty"`
	Centre       DirectionSummary `json:"centre"`
	Pixels       int              `json:"pixels"`
	Flux         float64          `json:"flux_jy"`
	FluxStd      *float64         `json:"flux_std_jy"`
	Corrected    *float64         `json:"corrected_flux_jy,omitempty"`
	CorrectedStd *float64         `json:"corrected_flux_std_jy,omitempty"`
	Seen         float64          `json:"share_on_shortest_baselines"`
	Constrained  bool             `json:"constrained"`
}

func summariseFluxes(f Fluxes) FluxesSummary {
	summarise := func(areas []AreaFlux) []AreaSummary {
		list := make([]AreaSummary, len(areas))
		for i, a := range areas {
			list[i] = AreaSummary{
				a.Line, a.Label, SummariseDirection(a.Centre), a.Pixels, float64(a.Flux), (*float64)(a.Std),
				(*float64)(a.Corrected), (*float64)(a.CorrectedStd), a.Seen, a.Constrained(),
			}
		}
		return list
	}
	return FluxesSummary{f.LargestScale.In(sky.Arcsec), summarise(f.Regions), summarise(f.Unconstrained)}
}
