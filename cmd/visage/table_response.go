package main

import (
	"fmt"
	"strings"

	"github.com/visage/visage/imaging"
)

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
