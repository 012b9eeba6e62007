package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/imaging"
	"github.com/visage/visage/internal/options"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

func init() { register(newCompareCommand) }

// notCompared are the keys of visage image for its method, cubes, sub-bands, self-calibration and optional products.
var notCompared = []string{
	"method", "stokes", "channels-out", "rest-frequency", "common-beam", "join-channels", "fit-spectral-pol",
	"selfcal", "solint", "gain-error", "save-source-list", "region", "save-samples",
}

type compareFlags struct {
	selection uvdata.Selection
	contest   imaging.Contest
	truth     string
	truthCell sky.Angle
}

func newCompareCommand() *cobra.Command {
	flags := compareFlags{contest: imaging.DefaultContest()}
	cmd := &cobra.Command{
		Use:   "compare INPUT... -o PREFIX",
		Short: "Run several methods on one observation, and say how well each fits it",
		Long: `Run several methods on one observation and one grid, and say how well each fits it.

Each method runs again without a fifth of the baselines, and is judged on those.
visage prints a table, and writes PREFIX-compare.json and PREFIX-compare.html,
a page with the images and residuals side by side.`,
		Example: `  visage compare obs.uvfits -o out/m87
  visage compare obs.uvfits -o out/test --methods multiscale,ucos --truth sky.fits`,
		RunE: func(cmd *cobra.Command, inputs []string) error { return runCompare(cmd, inputs, flags) },
	}
	addOutputFlags(cmd, "prefix of the files to write, such as out/m87")
	cmd.Flags().StringSliceVar(&flags.contest.Methods, "methods", flags.contest.Methods, "a `list` from "+strings.Join(imaging.ComparableMethods(), ", "))
	_ = cmd.RegisterFlagCompletionFunc("methods", cobra.FixedCompletions(imaging.ComparableMethods(), cobra.ShellCompDirectiveNoFileComp))
	cmd.Flags().IntVar(&flags.contest.Splits, "splits", flags.contest.Splits, "times to hold out a random fifth of the baselines; 0 is off")
	cmd.Flags().StringVar(&flags.truth, "truth", "", "FITS image of the true sky, to score the images against")
	cmd.Flags().Func("truth-cell", "ignore the truth's coordinates, and centre it on the field with this pixel `size`", func(text string) (err error) {
		if flags.truthCell, err = sky.ParseAngle(text); err == nil && flags.truthCell <= 0 {
			return fmt.Errorf("%q is not above zero", text)
		}
		return err
	})
	addSelectionFlags(cmd, &flags.selection)
	addMosaicFlags(cmd, &flags.selection)
	addPresetFlag(cmd)
	addOptionFlags(cmd, new(imaging.DefaultSettings()), slices.DeleteFunc(options.Keys(&imaging.Settings{}), func(key string) bool {
		return slices.Contains(notCompared, key)
	})...)
	return cmd
}

func runCompare(cmd *cobra.Command, inputs []string, flags compareFlags) error {
	if len(inputs) == 0 {
		return usageError(cmd, "give at least one file of visibilities")
	}
	if flags.truthCell > 0 && flags.truth == "" {
		return usageError(cmd, "--truth-cell needs --truth")
	}
	prefix, err := prefixFlag(cmd)
	if err != nil {
		return err
	}
	settings, err := resolve(cmd, imaging.Config.Settings)
	if err != nil {
		return err
	}
	contest := flags.contest
	contest.Methods = strings.Fields(strings.ToLower(strings.Join(contest.Methods, " ")))
	if err := contest.Validate(); err != nil {
		return err
	}
	paths := imaging.ComparisonPaths(prefix)
	if err := checkOutputs(cmd, paths, append([]string{settings.Mask, settings.Prior, flags.truth}, inputs...)); err != nil {
		return err
	}
	if contest.Truth, err = flags.readTruth(); err != nil {
		return err
	}

	progress, finish := newProgress(cmd)
	defer finish()
	hungriest := settings
	hungriest.Method = contest.Hungriest()
	data, err := imaging.Load(cmd.Context(), inputs, flags.selection, hungriest, progress)
	if err != nil {
		return err
	}
	comparison, err := imaging.Compare(cmd.Context(), data, settings, contest, progress)
	if err != nil {
		return fmt.Errorf("cannot compare methods on %s: %w", strings.Join(inputs, ", "), err)
	}
	progress.Report("writing", 0, 1)
	report := imaging.ComparisonReport{
		Inputs: inputs, Selection: flags.selection, TruthFile: flags.truth, Data: data, Settings: settings, Comparison: comparison,
	}
	if err := report.Write(cmd.Context(), prefix, overwriteFlag(cmd)); err != nil {
		return err
	}
	finish()
	printWarnings(cmd, comparison.Warnings)
	return printComparison(newTable(cmd.OutOrStdout()), report, paths)
}

// readTruth returns nil if there is no --truth.
func (f compareFlags) readTruth() (*imaging.Truth, error) {
	if f.truth == "" {
		return nil, nil
	}
	cube, err := fits.ReadImage(f.truth)
	if err != nil {
		return nil, fmt.Errorf("truth %w", err)
	}
	truth, err := imaging.NewTruth(cube, f.truthCell)
	if err != nil {
		return nil, fmt.Errorf("truth %s: %w", f.truth, err)
	}
	return truth, nil
}

func printComparison(t table, r imaging.ComparisonReport, paths []string) error {
	t.data(r.Data)
	t.choice(r.Comparison.Choice)
	t.row("Weights", describeWeights(r.Settings))
	t.row("Beam", r.Comparison.Beam)
	t.row()
	for _, row := range r.Comparison.Table() {
		cells := make([]any, len(row))
		for i, cell := range row {
			cells[i] = cell
		}
		t.row(cells...)
	}
	t.row()
	t.row("Wrote " + strings.Join(paths, " and ") + ".")
	return t.Flush()
}
