package imaging

import (
	"fmt"

	"github.com/visage/visage/imaging/report"
)

// Describe names the trial, apart from its noise.
func (t Trial) Describe() string {
	text := t.Method
	if t.Weight != "" {
		text += ", " + t.Weight
	}
	if isDiffusion(t.Method) {
		text += fmt.Sprintf(", %d %s, told %s", t.Steps, t.Schedule, t.Told)
	}
	return text
}

// CalibrationChart has a row of plots for each trial that has a Calibration.
func (e *Evaluation) CalibrationChart() report.Chart {
	chart := report.Chart{Title: "Calibration of the errors", Subtitle: fmt.Sprintf("%d skies; a true posterior follows the dashed lines", len(e.Skies))}
	for _, row := range e.Rows {
		if c := row.Calibration; c != nil {
			coverage := coveragePlot(c)
			coverage.Title = fmt.Sprintf("%s, noise %.3g", row.Describe(), row.Noise)
			chart.Rows = append(chart.Rows, []report.Plot{coverage, rankPlot(c), variancePlot(c)})
		}
	}
	return chart
}

func coveragePlot(c *Calibration) report.Plot {
	plot := report.Plot{X: report.Axis{Label: "Probability of the interval (%)"}, Y: report.Axis{Label: "Truths within it (%)"}}
	for _, part := range c.Parts() {
		line := report.Line{Label: part.Name}
		for i, share := range part.Curve {
			line.X, line.Y = append(line.X, float64(10*(i+1))), append(line.Y, 100*share)
		}
		if part.Count > 0 {
			line.X, line.Y = append(line.X, 95), append(line.Y, 100**part.Coverage95.Value)
		}
		plot.Lines = append(plot.Lines, line)
	}
	plot.Lines = append(plot.Lines, report.Line{X: []float64{0, 100}, Y: []float64{0, 100}, Dashed: true})
	return plot
}

func rankPlot(c *Calibration) report.Plot {
	plot := report.Plot{Title: "Rank histogram", X: report.Axis{Label: "Samples below the truth"}, Y: report.Axis{Label: "Count over that of a flat histogram"}}
	ranks := float64(len(c.Flux.Ranks))
	for _, part := range c.Parts() {
		line := report.Line{Label: part.Name}
		for rank, count := range part.Ranks {
			line.X, line.Y = append(line.X, float64(rank)), append(line.Y, float64(count)*ranks/float64(max(1, part.Count)))
		}
		plot.Lines = append(plot.Lines, line)
	}
	plot.Lines = append(plot.Lines, report.Line{X: []float64{0, ranks - 1}, Y: []float64{1, 1}, Dashed: true})
	return plot
}

func variancePlot(c *Calibration) report.Plot {
	plot := report.Plot{Title: "Squared error over predicted variance", X: report.Axis{Label: "Rows of the table, from source pixels to flux"}, Y: report.Axis{Label: "Ratio", Log: true}}
	for i, part := range c.Parts() {
		line := report.Line{Label: part.Name}
		if ratio := part.VarianceRatio; ratio.Value != nil {
			line.X, line.Y = []float64{float64(i + 1)}, []float64{*ratio.Value}
			if ratio.Error != nil {
				line.Error = []float64{*ratio.Error}
			}
		}
		plot.Lines = append(plot.Lines, line)
	}
	plot.Lines = append(plot.Lines, report.Line{X: []float64{0, 6}, Y: []float64{1, 1}, Dashed: true})
	return plot
}
