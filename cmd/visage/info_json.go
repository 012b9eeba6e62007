package main

import (
	"github.com/visage/visage/imaging"
	"github.com/visage/visage/uvdata"
)

// infoVersion is the version of what info --json prints. Adding a key does not change it.
const infoVersion = 1

type infoDocument struct {
	Version   int                  `json:"version"`
	File      string               `json:"file"`
	Format    string               `json:"format"`
	Telescope string               `json:"telescope"`
	Stations  []string             `json:"stations"`
	Products  []string             `json:"products"`
	Notes     []string             `json:"notes"`
	Windows   []windowDocument     `json:"windows"`
	Fields    []fieldDocument      `json:"fields"`
	Selected  *uvdata.Counts       `json:"selected"`
	Grid      *imaging.GridSummary `json:"grid"`
	NoGrid    string               `json:"no_grid,omitempty"`
}

type windowDocument struct {
	Centre       float64 `json:"centre_hz"`
	Channels     int     `json:"channels"`
	ChannelWidth float64 `json:"channel_width_hz"`
	Frame        string  `json:"frame"`
}

type fieldDocument struct {
	ID        int                      `json:"id"`
	Name      string                   `json:"name"`
	Centre    imaging.DirectionSummary `json:"centre"`
	Rows      int                      `json:"rows"`
	Counts    uvdata.Counts            `json:"visibilities"`
	WeightSum float64                  `json:"weight_sum"`
	Start     float64                  `json:"start_mjd"`
	End       float64                  `json:"end_mjd"`
	Shortest  float64                  `json:"shortest_lambda"`
	Longest   float64                  `json:"longest_lambda"`
}

func (info fileInfo) document() infoDocument {
	d := infoDocument{
		Version: infoVersion, File: info.path, Format: info.Format, Telescope: info.Telescope, Products: info.productNames(),
		Stations: info.stationNames(), Selected: info.selected, Windows: []windowDocument{}, Fields: []fieldDocument{}, NoGrid: info.noChoice,
		Notes: append([]string{}, info.Notes...),
	}
	for _, w := range info.Windows {
		d.Windows = append(d.Windows, windowDocument{windowCentre(w), len(w.Freq), w.ChannelWidth, w.Frame})
	}
	for _, f := range info.Contents {
		d.Fields = append(d.Fields, fieldDocument{
			ID: f.ID, Name: f.Name, Centre: imaging.SummariseDirection(f.Centre), Rows: f.Rows, Counts: f.Counts,
			WeightSum: f.WeightSum, Start: f.Start, End: f.End, Shortest: f.Shortest, Longest: f.Longest,
		})
	}
	if info.choice != nil {
		d.Grid = new(imaging.SummariseGrid(*info.choice))
	}
	return d
}
