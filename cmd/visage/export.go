package main

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/visage/visage/internal/atomicfile"
	"github.com/visage/visage/uvdata"
	"github.com/visage/visage/uvdata/uvfits"
	"github.com/visage/visage/uvdata/uvtable"
)

const uvfitsFormat = "uvfits"

var formatsByExtension = map[string]string{
	".uvfits": uvfitsFormat, ".uvf": uvfitsFormat, ".fits": uvfitsFormat, ".uvfit": uvfitsFormat,
	".csv": string(uvtable.CSV), ".txt": string(uvtable.Text), ".dat": string(uvtable.Text),
}

func outputFormats() []string { return append([]string{uvfitsFormat}, uvtable.Styles()...) }

func addFormatFlag(cmd *cobra.Command) {
	cmd.Flags().String("format", "", "what to write: "+strings.Join(outputFormats(), ", ")+" (default by the output's extension)")
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(outputFormats(), cobra.ShellCompDirectiveNoFileComp))
}

// export is a file of visibilities that a command is going to write.
type export struct{ path, format string }

// newExport picks the format and checks the path, before any work starts.
func newExport(cmd *cobra.Command, path string, inputs []string) (export, error) {
	if err := checkOutputs(cmd, []string{path}, inputs); err != nil {
		return export{}, err
	}
	given, _ := cmd.Flags().GetString("format")
	format, choices := strings.ToLower(strings.TrimSpace(given)), strings.Join(outputFormats(), ", ")
	if format == "" {
		if format = formatsByExtension[strings.ToLower(filepath.Ext(path))]; format == "" {
			return export{}, fmt.Errorf("visage writes no format with the extension of %s: end it in .uvfits, .csv or .txt, or give --format (%s)", path, choices)
		}
	}
	if !slices.Contains(outputFormats(), format) {
		return export{}, fmt.Errorf("--format is %q, but must be one of %s", given, choices)
	}
	return export{path, format}, nil
}

func (e export) write(cmd *cobra.Command, data *uvdata.Set, history []string) error {
	fill := func(w io.Writer) error {
		if e.format == uvfitsFormat {
			return uvfits.Write(w, data, history...)
		}
		return uvtable.Write(w, data, uvtable.Style(e.format), history...)
	}
	return atomicfile.WriteAll(cmd.Context(), overwriteFlag(cmd), []atomicfile.File{{Path: e.path, Fill: fill}})
}

// report ends a command's table, and says what the file does not keep.
func (e export) report(t table) error {
	t.row()
	t.row(fmt.Sprintf("Wrote %s (%s). It holds Stokes I only: polarisation is not kept.", e.path, e.format))
	if !slices.Contains([]string{uvfitsFormat, string(uvtable.CSV), string(uvtable.Text)}, e.format) {
		t.row("This format has no w, so it suits only a narrow field.")
	}
	return t.Flush()
}
