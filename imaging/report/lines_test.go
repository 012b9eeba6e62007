package report

import (
	"bytes"
	"image"
	"image/png"
	"io"
	"math"
	"testing"
)

func TestChartPlacesPointsAndBars(t *testing.T) {
	plot := Plot{Title: "Error", X: Axis{Label: "Steps", Log: true}, Y: Axis{Label: "PSNR (dB)"}, Lines: []Line{
		{Label: "measured", X: []float64{10, 100, 1000, 0}, Y: []float64{0, 5, 10, 1}, Error: []float64{0, 2, math.NaN(), 0}},
		{Label: "formula", X: []float64{10, 30, 1000}, Y: []float64{4, 1, math.Inf(1)}, Dashed: true},
	}}
	logs := plot
	logs.Y.Log = true
	var file bytes.Buffer
	if err := (Chart{Title: "Chart", Rows: [][]Plot{{plot, logs, {}}}}).WritePNG(&file); err != nil {
		t.Fatal(err)
	}
	page, err := png.Decode(&file)
	if err != nil {
		t.Fatal(err)
	}
	// (100, 5) is the middle of both axes, and one unit of y is an eleventh of the side.
	middle := image.Pt(pageMargin+marginLeft+side/2, headerHeight+marginTop+side/2-1)
	for up, want := range map[int]bool{0: true, 2*side/11 - 2: true, -2*side/11 + 2: true, 2*side/11 + 4: false} {
		if got := page.At(middle.X, middle.Y-up) == lineColours[0]; got != want {
			t.Errorf("%d pixels above the middle point, the line's colour is there: %v, want %v", up, got, want)
		}
	}
	plot.Lines[0].Y = nil
	if (Chart{Rows: [][]Plot{{plot}}}).WritePNG(io.Discard) == nil {
		t.Error("a line with no Y was drawn")
	}
}
