package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/imaging"
	"github.com/visage/visage/imaging/report"
	"github.com/visage/visage/internal/atomicfile"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

func init() { register(newInfoCommand) }

func newInfoCommand() *cobra.Command {
	var selection uvdata.Selection
	cmd := &cobra.Command{
		Use:   "info INPUT",
		Short: "Say what a file of visibilities or an image holds, and plot its uv coverage",
		Example: `  visage info obs.ms
  visage info obs.uvfits --plot coverage.png
  visage info out/m87-image.fits --json`,
		Args: oneArgument("one file of visibilities or one image"),
		RunE: func(cmd *cobra.Command, args []string) error { return runInfo(cmd, args[0], selection) },
	}
	cmd.Flags().Bool("json", false, "print JSON")
	cmd.Flags().String("plot", "", "PNG file to write, with the uv coverage and the amplitude against baseline length")
	cmd.Flags().Bool("overwrite", false, "replace an existing plot")
	addSelectionFlags(cmd, &selection)
	addMosaicFlags(cmd, &selection)
	addPresetFlag(cmd)
	addOptionFlags(cmd, new(imaging.DefaultSettings()), "size", "cell", "weight", "robust", "taper")
	return cmd
}

// fileInfo is all that info prints.
type fileInfo struct {
	path string
	*uvdata.Summary
	selected *uvdata.Counts // nil unless the selection has data
	choice   *imaging.Choice
	noChoice string // why choice is nil
}

func runInfo(cmd *cobra.Command, path string, selection uvdata.Selection) error {
	settings, err := resolve(cmd, imaging.Config.Settings)
	if err != nil {
		return err
	}
	plot, _ := cmd.Flags().GetString("plot")
	if plot != "" {
		if !strings.EqualFold(filepath.Ext(plot), ".png") {
			return fmt.Errorf("--plot writes PNG, so end %s in .png", plot)
		}
		if err := checkOutputs(cmd, []string{plot}, []string{path}); err != nil {
			return err
		}
	}
	progress, finish := newProgress(cmd)
	defer finish()
	info := fileInfo{path: path}
	if info.Summary, err = uvdata.Summarise(cmd.Context(), path, selection.Options, progress); err != nil {
		finish()
		return infoOfImage(cmd, path, err)
	}
	switch data, err := uvdata.Load(cmd.Context(), path, selection, progress); {
	case errors.Is(err, uvdata.ErrSeveralFields) && plot == "":
		info.noChoice = "give --field to see the cell and size for one field"
	case errors.Is(err, uvdata.ErrNoData) && plot == "":
		info.noChoice = err.Error()
	case err != nil:
		return err
	default:
		info.selected = &data.Counts
		choice, err := imaging.ChooseGrid(cmd.Context(), data, settings)
		if info.choice = &choice; err != nil {
			info.choice, info.noChoice = nil, err.Error()
		}
		if err := writePlot(cmd, plot, path, data); err != nil {
			return err
		}
	}
	finish()
	if asJSON, _ := cmd.Flags().GetBool("json"); asJSON {
		return printJSON(cmd, info.document())
	}
	return info.print(newTable(cmd.OutOrStdout()))
}

// infoOfImage describes a file from which no visibilities came, if it is an image.
func infoOfImage(cmd *cobra.Command, path string, noVisibilities error) error {
	if !errors.Is(noVisibilities, errors.ErrUnsupported) && !errors.Is(noVisibilities, uvdata.ErrUnknownFormat) {
		return noVisibilities
	}
	cube, err := fits.ReadImage(path)
	switch {
	case err == nil:
		return runImageInfo(cmd, describeImage(path, cube))
	case errors.Is(err, errors.ErrUnsupported), errors.Is(err, fits.ErrTruncated), errors.Is(err, fits.ErrMalformed):
		return err
	case errors.Is(err, fits.ErrNoImage) && errors.Is(noVisibilities, uvdata.ErrUnknownFormat):
		return fmt.Errorf("%w and no visibilities, only headers or other tables", err)
	}
	return noVisibilities
}

// writePlot does nothing if no plot was asked for.
func writePlot(cmd *cobra.Command, plot, input string, data *uvdata.Set) error {
	if err := cmd.Context().Err(); err != nil || plot == "" {
		return err
	}
	frequency, _ := data.Spectrum()
	figure := report.Coverage{
		Title: cmp.Or(data.Field.Name, filepath.Base(input)), Bands: data.Bands,
		Subtitle: strings.TrimSpace(fmt.Sprintf("%s   %s   %d visibilities", data.Telescope, sky.Frequency(frequency), data.Counts.Usable)),
	}
	return atomicfile.Write(plot, overwriteFlag(cmd), figure.WritePNG)
}

func printJSON(cmd *cobra.Command, document any) error {
	return atomicfile.JSON(document)(cmd.OutOrStdout())
}

func (info fileInfo) print(t table) error {
	t.row("File", fmt.Sprintf("%s (%s)", info.path, info.Format))
	t.row("Telescope", info.Telescope)
	t.row("Stations", len(info.Stations))
	for names := range slices.Chunk(info.stationNames(), 14) {
		t.row("", strings.Join(names, " "))
	}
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
	if info.selected != nil && !slices.ContainsFunc(info.Contents, func(f uvdata.FieldSummary) bool { return f.Counts == *info.selected }) {
		t.row("Selected", describeCounts(*info.selected))
	}
	if info.choice != nil {
		t.choice(*info.choice)
	} else {
		t.row("No grid", info.noChoice)
	}
	return t.Flush()
}

func (info fileInfo) stationNames() []string {
	names := []string{}
	for _, station := range info.Stations {
		names = append(names, station.Name)
	}
	return names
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
