package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/visage/visage/diffusion"
	"github.com/visage/visage/diffusion/train"
	"github.com/visage/visage/internal/options"
)

func init() { register(newPriorCommand) }

func newPriorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "prior",
		Short: "Inspect a diffusion prior, draw skies from it, or show the forward process",
		Args:  cobra.NoArgs, // with RunE, makes a misspelt subcommand an error
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	info := &cobra.Command{
		Use:   "info [PRIOR.safetensors]",
		Short: "Say how a prior, by default the built-in one, was trained, and on whose data",
		Args:  cobra.MaximumNArgs(1),
		RunE:  runPriorInfo,
	}
	info.Flags().Bool("conditional", false, "describe the built-in network of ucos, and not that of ddrm")
	cmd.AddCommand(info, newPriorSampleCommand(), newPriorDiffuseCommand())
	return cmd
}

func priorArgument(args []string) string {
	if len(args) > 0 {
		return args[0]
	}
	return diffusion.BuiltIn
}

func runPriorInfo(cmd *cobra.Command, args []string) error {
	path := priorArgument(args)
	load := diffusion.LoadPrior
	if conditional, _ := cmd.Flags().GetBool("conditional"); conditional {
		load = diffusion.LoadConditional
	}
	prior, err := load(path)
	if err != nil {
		return err
	}
	record, err := train.RecordOf(prior)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	t := newTable(cmd.OutOrStdout())
	t.row("Prior", path)
	t.row("Network", fmt.Sprintf("%d parameters: widths %s, blocks %s", len(prior.Weights), options.Text(prior.Widths), options.Text(prior.Blocks)))
	switch {
	case prior.Tie != nil:
		t.row("Serves", fmt.Sprintf("ucos, on one coverage, with cells of %s", prior.Tie.Cell))
	case prior.Conditional:
		t.row("Serves", "ucos, on any coverage")
	default:
		t.row("Serves", "ddrm")
	}
	label := "Training"
	for r := &record; r != nil; r, label = r.Parent, "Started from" {
		recipe := r.Recipe
		t.row(label, fmt.Sprintf("%d of %d steps, each %d scenes of %d², at rate %g with seed %d", r.Step, recipe.Steps, recipe.Batch, recipe.Crop, recipe.Rate, recipe.Seed))
		t.row("", fmt.Sprintf("%d images, and %.0f%% generated skies; last %s", r.Images, 100*recipe.Generated, describeLosses(r)))
		if r.Credit != "" {
			t.row("", r.Credit)
		}
	}
	return t.Flush()
}
