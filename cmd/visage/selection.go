package main

import (
	"github.com/spf13/cobra"

	"github.com/visage/visage/uvdata"
	_ "github.com/visage/visage/uvdata/all" // the file formats
)

func addSelectionFlags(cmd *cobra.Command, selection *uvdata.Selection) {
	cmd.Flags().StringVar(&selection.Field, "field", "", "ID or name of the field, for a file that has several")
	cmd.Flags().StringVar(&selection.Windows, "spw", "", "spectral windows, counted from 0, such as 0,2-3 (default all)")
	cmd.Flags().StringVar(&selection.Channels, "channels", "", "channels of each window, counted from 0, such as 4-59 (default all)")
}
