package main

import (
	"cmp"
	"fmt"
	"math"

	"github.com/visage/visage/imaging"
	"github.com/visage/visage/sky"
)

// mostSources is how many unconstrained sources are printed; the summary has all.
const mostSources = 3

func withStd(flux sky.Flux, std *sky.Flux) string {
	if std == nil || *std == 0 {
		return flux.String()
	}
	return fmt.Sprintf("%s ± %s", flux, *std)
}

// fluxes writes the regions, and says where the data do not constrain the flux.
func (t table) fluxes(f imaging.Fluxes) {
	if f.Regions != nil {
		t.row("Region", "Pixels", "Flux", "Corrected for the primary beam")
		for _, a := range f.Regions {
			cells := []any{cmp.Or(a.Label, fmt.Sprint("line ", a.Line)), a.Pixels, withStd(a.Flux, a.Std), "-"}
			if a.Corrected != nil {
				cells[3] = withStd(*a.Corrected, a.CorrectedStd)
			}
			if !a.Constrained() {
				cells = append(cells, fmt.Sprintf("not constrained: the shortest baselines see %.0f%% of emission that fills it", math.Floor(100*a.Seen)))
			}
			t.row(cells...)
		}
		t.row()
	}
	if f.Unconstrained == nil {
		return
	}
	t.row(fmt.Sprintf("The data do not constrain the flux of sources wider than about %s, such as:", f.LargestScale))
	for _, a := range f.Unconstrained[:min(mostSources, len(f.Unconstrained))] {
		t.row(fmt.Sprintf("  %s at %s, of which the shortest baselines see %.0f%%", withStd(a.Flux, a.Std), a.Centre, math.Floor(100*a.Seen)))
	}
	t.row()
}
