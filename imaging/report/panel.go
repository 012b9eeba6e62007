package report

import (
	"image"
	"math"
	"strconv"
	"strings"

	"github.com/visage/visage/sky"
)

const (
	tickLength = 6
	barGap     = 10
	barWidth   = 14
)

// micro gives the units the letter that their plain names avoid.
var micro = strings.NewReplacer("uas", "µas", "uJy", "µJy")

var black = inkRamp.index(1)

// draw puts the panel on the canvas, with its image's top left corner at the given point.
func (p Panel) draw(c canvas, corner image.Point) {
	zoom := side / float64(max(p.Image.Width, p.Image.Height)) // figure pixels a cell
	size := image.Pt(max(1, int(zoom*float64(p.Image.Width)+0.5)), max(1, int(zoom*float64(p.Image.Height)+0.5)))
	frame := image.Rectangle{corner, corner.Add(size)}

	c.text(p.Title, headingStyle, corner.X, corner.Y-10, alignStart)
	c.text(micro.Replace(p.Note), noteStyle, corner.X+side, corner.Y-10, alignEnd)
	c.fill(frame.Inset(-1), black)
	colours := p.Scale.colours()
	for y, row := range resample(p.Image, size, p.Scale.low == -p.Scale.high) {
		pixels := c.Pix[c.PixOffset(corner.X, frame.Max.Y-1-y):]
		for x, value := range row {
			pixels[x] = colours.of(value)
		}
	}
	p.drawAxes(c, frame, zoom)
	p.drawColourBar(c, image.Rect(0, 0, barWidth, side).Add(corner).Add(image.Pt(side+barGap, 0)))
	if p.Beam.Minor > 0 {
		p.drawBeam(c, frame, zoom)
	}
}

// drawAxes marks offsets from the phase centre.
func (p Panel) drawAxes(c canvas, frame image.Rectangle, zoom float64) {
	grid := p.Image.Grid
	unit, name := (grid.Cell * sky.Angle(grid.Width) / 8).Unit()
	name = micro.Replace(name)
	cell := grid.Cell.In(unit)
	// The phase centre, in cells from the image's left and bottom edges.
	centreX, centreY := float64(grid.Width/2)+0.5, float64(grid.Height/2)+0.5
	for _, east := range linearTicks((centreX-float64(grid.Width))*cell, centreX*cell) {
		c.tickBelow(frame, frame.Min.X+int((centreX-east/cell)*zoom), tickLabel(east))
	}
	for _, north := range linearTicks(-centreY*cell, (float64(grid.Height)-centreY)*cell) {
		c.tickBeside(frame, frame.Max.Y-1-int((centreY+north/cell)*zoom), tickLabel(north))
	}
	c.labelBelow(frame, "East offset ("+name+")")
	c.labelBeside(frame, "North offset ("+name+")")
}

func (p Panel) drawColourBar(c canvas, bar image.Rectangle) {
	c.fill(bar.Inset(-1), black)
	for i := range bar.Dy() {
		y := bar.Max.Y - 1 - i
		c.fill(image.Rect(bar.Min.X, y, bar.Max.X, y+1), p.Scale.ramp.index(float64(i)/float64(bar.Dy()-1)))
	}
	unit, name := sky.Flux(p.Scale.high / 3).Unit()
	if p.Per == "" {
		unit = 1
	}
	widest := 0
	for _, tick := range p.Scale.ticks(float64(unit)) {
		y := bar.Max.Y - 1 - int(p.Scale.position(tick*float64(unit))*float64(bar.Dy()-1))
		c.fill(image.Rect(bar.Max.X, y, bar.Max.X+tickLength-1, y+1), black)
		widest = max(widest, c.text(tickLabel(tick), tickStyle, bar.Max.X+tickLength+2, y+5, alignStart))
	}
	if p.Per != "" {
		c.textUpward(micro.Replace(name)+" / "+p.Per, labelStyle, bar.Max.X+min(widest+28, 70), (bar.Min.Y+bar.Max.Y)/2)
	}
}

// drawBeam draws the beam at half maximum, in a white box in the lower left corner.
func (p Panel) drawBeam(c canvas, frame image.Rectangle, zoom float64) {
	major, minor := p.Beam.Major.In(p.Image.Cell)*zoom/2, p.Beam.Minor.In(p.Image.Cell)*zoom/2
	half := int(min(major, side)) + 7
	box := image.Rect(0, -2*half-1, 2*half+1, 0).Add(image.Pt(frame.Min.X+8, frame.Max.Y-8))
	if !box.In(frame) {
		return
	}
	c.fill(box.Inset(-1), inkRamp.index(0.6))
	sin, cos := math.Sincos(float64(p.Beam.PA))
	const fine = 4 // samples a pixel each way, for a smooth edge
	for y := range box.Dy() {
		for x := range box.Dx() {
			inside := 0
			for i := range fine * fine {
				east := float64(half-x) + 0.5 - (float64(i%fine)+0.5)/fine
				north := float64(half-y) + 0.5 - (float64(i/fine)+0.5)/fine
				if math.Hypot((east*sin+north*cos)/major, (east*cos-north*sin)/minor) <= 1 {
					inside++
				}
			}
			c.SetColorIndex(box.Min.X+x, box.Min.Y+y, inkRamp.index(0.85*float64(inside)/(fine*fine)))
		}
	}
}

func tickLabel(value float64) string {
	return strings.Replace(strconv.FormatFloat(value, 'g', 6, 64), "-", "−", 1)
}
