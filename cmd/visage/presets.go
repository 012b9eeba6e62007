package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

func init() { register(newPresetsCommand) }

func newPresetsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "presets",
		Short: "List the arrays that --preset offers",
		Example: `  visage presets
  visage presets --config mine.yaml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return runPresets(cmd) },
	}
}

func runPresets(cmd *cobra.Command) error {
	config, err := loadConfig(cmd)
	if err != nil {
		return err
	}
	t := newTable(cmd.OutOrStdout())
	t.row("Preset", "Stations", "Longest", "Frequency", "Fringe", "Track", "About")
	for _, preset := range config.Presets() {
		name := strings.TrimSuffix(preset.Name+", "+preset.Alias, ", ")
		simulation, err := config.Simulation(preset.Name)
		if err != nil {
			return err
		}
		if simulation.Array == "" { // a preset for imaging alone
			t.row(name, "", "", "", "", "", preset.About)
			continue
		}
		array, err := simulation.Observers()
		if err != nil {
			return fmt.Errorf("the preset %s: %w", preset.Name, err)
		}
		longest := array.LongestBaseline()
		fringe := sky.Angle(uvdata.SpeedOfLight / float64(simulation.Frequency) / longest)
		t.row(name, len(array.Stations), fmt.Sprintf("%.2f km", longest/1000), simulation.Frequency, fringe,
			fmt.Sprintf("%.3g h", simulation.Track.Hours()), preset.About)
	}
	return t.Flush()
}

func completePresets(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	config, _ := loadConfig(cmd) // a broken file has no presets to offer
	var names []cobra.Completion
	for _, preset := range config.Presets() {
		names = append(names, cobra.CompletionWithDesc(preset.Name, preset.About))
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
