package main

import (
	"fmt"
	"strings"

	"github.com/visage/visage/imaging"
	"github.com/visage/visage/sky"
)

// products reports on one image.
func (t table) products(p imaging.Products) {
	r := p.Result
	t.data(p.Data)
	t.choice(r.Choice)
	t.row("Weights", describeWeights(p.Settings))
	t.row("Beam", r.Beam)
	t.response(p)
	t.calibration(r, p.Settings)
	t.row("Dirty peak", sky.Flux(r.Dirty.Peak()).String()+"/beam")
	t.row()
	if len(r.Reconstructions) > 0 {
		t.methods(r.Reconstructions)
		t.row()
		t.fluxes(r.Fluxes)
	}
}

// response names the primary beam, if there is one, and gives the flux corrected for it.
func (t table) response(p imaging.Products) {
	response := p.Result.Response
	if response == nil {
		return
	}
	var names []string
	for _, dish := range p.Data.DishKinds() {
		names = append(names, string(dish))
	}
	text := strings.Join(names, " and ")
	if final := p.Result.Final(); final != nil {
		text += fmt.Sprintf("; corrected for it, the model holds %s where it is above %g", response.Flux(final.Model), response.Limit)
	}
	t.row("Primary beam", text)
}
