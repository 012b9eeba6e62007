package main

import (
	"github.com/spf13/cobra"
)

func completePresets(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	config, _ := loadConfig(cmd) // a broken file has no presets to offer
	var names []cobra.Completion
	for _, preset := range config.Presets() {
		names = append(names, cobra.CompletionWithDesc(preset.Name, preset.About))
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
