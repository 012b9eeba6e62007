package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/imaging"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

func init() { register(newInfoCommand) }

func newInfoCommand() *cobra.Command {
	var selection uvdata.Selection
	cmd := &cobra.Command{
		Use:   "info INPUT",
		Short: "Say what a file holds, and the cell and size that image would choose",
		Args:  oneArgument("one file of visibilities"),
		RunE:  func(cmd *cobra.Command, args []string) error { return runInfo(cmd, args[0], selection) },
	}
	cmd.Flags().Bool("json", false, "print JSON")
	addSelectionFlags(cmd, &selection)
	addPresetFlag(cmd)
	addOptionFlags(cmd, new(imaging.DefaultSettings()), "size", "cell", "weight", "robust", "taper")
	return cmd
}

// fileInfo is all that info prints.
type fileInfo struct {
	path string
	*uvdata.Summary
	choice   *imaging.Choice
	noChoice string // why choice is nil
}

func runInfo(cmd *cobra.Command, path string, selection uvdata.Selection) error {
	settings, err := resolve(cmd, imaging.Config.Settings)
	if err != nil {
		return err
	}
	progress, finish := newProgress(cmd)
	defer finish()
	info := fileInfo{path: path}
	if info.Summary, err = uvdata.Summarise(cmd.Context(), path, selection.Options, progress); err != nil {
		return err
	}
	switch data, err := uvdata.Load(cmd.Context(), path, selection, progress); {
	case errors.Is(err, uvdata.ErrSeveralFields):
		info.noChoice = "give --field to see the cell and size for one field"
	case errors.Is(err, uvdata.ErrNoData):
		info.noChoice = err.Error()
	case err != nil:
		return err
	default:
		choice, err := imaging.ChooseGrid(cmd.Context(), data, settings)
		if info.choice = &choice; err != nil {
			info.choice, info.noChoice = nil, err.Error()
		}
	}
	if err := cmd.Context().Err(); err != nil {
		return err
	}
	finish()
	if asJSON, _ := cmd.Flags().GetBool("json"); asJSON {
		encoder := json.NewEncoder(cmd.OutOrStdout())
		encoder.SetIndent("", "  ")
		return encoder.Encode(info.document())
	}
	return info.print(newTable(cmd.OutOrStdout()))
}

func (info fileInfo) print(t table) error {
	t.row("File", fmt.Sprintf("%s (%s)", info.path, info.Format))
	t.row("Telescope", info.Telescope)
	t.row("Stations", len(info.Stations))
	t.row("Products", strings.Join(info.productNames(), " "))
	t.notes(info.Notes)
	t.row()
	t.row("Window", "Centre", "Channels", "Channel width", "Frame")
	for i, window := range info.Windows {
		t.row(i, sky.Frequency(windowCentre(window)), len(window.Freq), sky.Frequency(window.ChannelWidth), window.Frame)
	}
	for _, field := range info.Contents {
		t.row()
		t.row(fmt.Sprint("Field ", field.ID), strings.TrimSpace(field.Name+" at "+field.Centre.String()))
		if field.Start != 0 {
			length := time.Duration((field.End - field.Start) * float64(24*time.Hour))
			t.row("Observed", fmt.Sprintf("%.19s UTC, for %s", fits.FormatDate(field.Start), length.Round(time.Second)))
		}
		t.row("Data", describeCounts(field.Counts))
		if field.Longest > 0 {
			t.row("Baselines", fmt.Sprintf("%s to %s; the finest fringe is %s", wavelengths(field.Shortest), wavelengths(field.Longest), sky.Angle(1/field.Longest)))
		}
	}
	t.row()
	if info.choice != nil {
		t.choice(*info.choice)
	} else {
		t.row("No grid", info.noChoice)
	}
	return t.Flush()
}

func (info fileInfo) productNames() []string {
	names := []string{}
	for _, product := range info.Products {
		names = append(names, product.String())
	}
	return names
}

func windowCentre(window uvdata.Window) float64 {
	if len(window.Freq) == 0 {
		return 0
	}
	return (slices.Min(window.Freq) + slices.Max(window.Freq)) / 2
}

func wavelengths(length float64) string {
	for _, prefix := range []string{"", "k", "M"} {
		if length < 1000 {
			return fmt.Sprintf("%.4g %sλ", length, prefix)
		}
		length /= 1000
	}
	return fmt.Sprintf("%.4g Gλ", length)
}
