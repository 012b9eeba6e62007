package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/visage/visage/diffusion/train"
	"github.com/visage/visage/imaging"
	"github.com/visage/visage/internal/options"
	"github.com/visage/visage/uvdata"
)

// targetFlags name the one observation that a run may train for.
type targetFlags struct {
	inputs    []string
	selection uvdata.Selection
}

// gridKeys are the keys of visage image that shape the operator.
var gridKeys = []string{"cell", "size", "taper"}

func addTargetFlags(cmd *cobra.Command, flags *targetFlags) {
	cmd.Flags().StringArrayVar(&flags.inputs, "for", nil, "train UCoS for the coverage and noise of this `OBSERVATION`; repeat it for several files")
	addPresetFlag(cmd)
	cmd.Flags().Lookup("preset").Usage = "train UCoS for this array, as visage simulate observes with it; with --for, the preset that will image it"
	addOptionFlags(cmd, new(imaging.DefaultSettings()), gridKeys...)
	addSelectionFlags(cmd, &flags.selection)
}

func (f targetFlags) given(cmd *cobra.Command) bool {
	return len(f.inputs) > 0 || cmd.Flags().Changed("preset")
}

// observation returns what the run trains for, or nil if that is any coverage.
func (f targetFlags) observation(cmd *cobra.Command, crop int) (*train.Observation, error) {
	if !f.given(cmd) {
		for _, key := range gridKeys {
			if cmd.Flags().Changed(key) {
				return nil, usageError(cmd, "--"+key+" needs --for or --preset")
			}
		}
		return nil, nil
	}
	settings, err := resolve(cmd, imaging.Config.Settings, options.Keys(&train.Recipe{})...)
	if err != nil {
		return nil, err
	}
	var data *uvdata.Set
	if len(f.inputs) > 0 {
		data, err = uvdata.LoadAll(cmd.Context(), f.inputs, f.selection, nil)
	} else {
		settings.Size = cmp.Or(settings.Size, crop)
		data, err = presetData(cmd)
	}
	if err != nil {
		return nil, err
	}
	o, err := imaging.TrainingObservation(cmd.Context(), data, settings, nil)
	if err != nil {
		return nil, fmt.Errorf("cannot train for that observation: %w", err)
	}
	fmt.Fprintf(cmd.OutOrStdout(), "For cells of %s, and a dirty peak of %.3g times the noise\n", o.PSF.Cell, o.PeakOverNoise)
	return o, nil
}

func presetData(cmd *cobra.Command) (*uvdata.Set, error) {
	config, err := loadConfig(cmd)
	if err != nil {
		return nil, err
	}
	simulation, err := config.Simulation(cmd.Flag("preset").Value.String())
	if err != nil {
		return nil, err
	}
	return simulation.TrainingData(cmd.Context())
}
