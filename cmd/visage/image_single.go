package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/visage/visage/imaging"
	"github.com/visage/visage/sky"
)

// single makes and writes the one image of a job that is neither a cube nor a survey.
func (j imageJob) single(cmd *cobra.Command, parts *imaging.Parts) error {
	settings := j.Settings.With(parts)
	progress, finish := newProgress(cmd)
	defer finish()
	data, err := imaging.Load(cmd.Context(), j.Inputs, j.Selection, settings, progress)
	if err != nil {
		return err
	}
	defer data.Close()
	result, err := imaging.Run(cmd.Context(), data, settings, progress)
	if err != nil {
		return fmt.Errorf("cannot image %s: %w", strings.Join(j.Inputs, ", "), err)
	}
	progress.Report("writing", 0, 1)
	products := imaging.Products{Inputs: j.Inputs, Selection: j.Selection, Data: data, Settings: settings, Result: result}
	if err := products.Write(cmd.Context(), j.prefix, overwriteFlag(cmd)); err != nil {
		return err
	}
	finish()
	printWarnings(cmd, result.Warnings)
	return printProducts(newTable(cmd.OutOrStdout()), products, j.prefix)
}

func printProducts(t table, p imaging.Products, prefix string) error {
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
	written, _ := p.Paths(prefix)
	t.wrote(prefix, written)
	return t.Flush()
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
