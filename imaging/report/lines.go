package report

import (
	"errors"
	"image"
	"image/color"
	"io"
	"math"
)

// Chart is a table of line plots under a title.
type Chart struct {
	Title, Subtitle string
	Rows            [][]Plot
}

// Plot is lines on one pair of axes, which are fitted to them.
type Plot struct {
	Title string
	X, Y  Axis
	Lines []Line
}

// Axis labels one side of a Plot. A logarithmic one leaves out what is not above zero.
type Axis struct {
	Label string // with its unit
	Log   bool
}

// Line joins points in their order. It breaks at one that is not finite.
type Line struct {
	Label  string // in the legend, unless empty
	X, Y   []float64
	Error  []float64 // half the height of each error bar; may be nil
	Dashed bool      // and without dots, as for a formula
}

// lineColours are Okabe and Ito's, which colour-blind readers tell apart. In a
// chart they take the place of brightRamp.
var lineColours = []color.Color{
	color.RGBA{0x00, 0x72, 0xb2, 0xff}, color.RGBA{0xd5, 0x5e, 0x00, 0xff}, color.RGBA{0x00, 0x9e, 0x73, 0xff}, color.RGBA{0xcc, 0x79, 0xa7, 0xff},
	color.RGBA{0xe6, 0x9f, 0x00, 0xff}, color.RGBA{0x56, 0xb4, 0xe9, 0xff}, color.RGBA{0x00, 0x00, 0x00, 0xff}, color.RGBA{0x99, 0x99, 0x99, 0xff},
}

func lineColour(i int) uint8 { return uint8(brightRamp.first + i%len(lineColours)) }

const (
	mostDots   = 40 // a line of more points has none
	legendRow  = 20
	legendKey  = 28 // the length of a line's sample
	dashLength = 7
)

// WritePNG draws the chart.
func (f Chart) WritePNG(w io.Writer) error {
	columns := 0
	for _, row := range f.Rows {
		columns = max(columns, len(row))
	}
	page, fonts, err := newPage(f.Title, f.Subtitle, columns, len(f.Rows))
	if err != nil {
		return err
	}
	copy(page.Palette[brightRamp.first:], lineColours)
	for r, row := range f.Rows {
		for c, plot := range row {
			corner := image.Pt(pageMargin+marginLeft+c*panelWidth, headerHeight+marginTop+r*panelHeight)
			if err := plot.draw(newCanvas(page, page.Rect, fonts), corner); err != nil {
				return err
			}
		}
	}
	return quickPNG.Encode(w, page)
}

func (p Plot) draw(c canvas, corner image.Point) error {
	var xs, ys []float64
	for _, line := range p.Lines {
		if len(line.X) != len(line.Y) || line.Error != nil && len(line.Error) != len(line.Y) {
			return errors.New("report: a line's X, Y and Error differ in length")
		}
		xs, ys = append(xs, line.X...), append(ys, line.Y...)
		for i, half := range line.Error {
			ys = append(ys, line.Y[i]-half, line.Y[i]+half)
		}
	}
	x, y := p.X.fit(xs), p.Y.fit(ys)
	frame := image.Rect(0, 0, side, side).Add(corner)
	c.text(p.Title, headingStyle, corner.X, corner.Y-10, alignStart)
	c.fill(frame.Inset(-1), black)
	c.fill(frame, inkRamp.index(0))
	faint := inkRamp.index(0.09)
	for _, tick := range x.ticks() {
		at := frame.Min.X + int(x.pixel(tick))
		c.fill(image.Rect(at, frame.Min.Y, at+1, frame.Max.Y), faint)
		c.tickBelow(frame, at, tickLabel(tick))
	}
	for _, tick := range y.ticks() {
		at := frame.Max.Y - 1 - int(y.pixel(tick))
		c.fill(image.Rect(frame.Min.X, at, frame.Max.X, at+1), faint)
		c.tickBeside(frame, at, tickLabel(tick))
	}
	c.labelBelow(frame, p.X.Label)
	c.textUpward(p.Y.Label, labelStyle, frame.Min.X-66, corner.Y+side/2)
	inside := newCanvas(c.Paletted, frame, c.fonts)
	for i, line := range p.Lines {
		line.draw(inside, x, y, lineColour(i))
	}
	p.drawLegend(inside)
	return nil
}

// draw puts the line on a canvas that is the plot's frame.
func (l Line) draw(c canvas, x, y span, colour uint8) {
	place := func(across, up float64) image.Point {
		return image.Pt(c.Rect.Min.X+int(across), c.Rect.Max.Y-1-int(up))
	}
	var last image.Point
	joined, drawn := false, 0
	for i := range l.X {
		across, up := x.pixel(l.X[i]), y.pixel(l.Y[i])
		if !finite(across + up) {
			joined = false
			continue
		}
		at := place(across, up)
		if joined {
			drawn = c.stroke(last, at, colour, l.Dashed, drawn)
		}
		last, joined = at, true
		if !l.Dashed && len(l.X) <= mostDots {
			c.fill(image.Rect(-3, -2, 4, 3).Add(at), colour)
			c.fill(image.Rect(-2, -3, 3, 4).Add(at), colour)
		}
		if l.Error != nil && l.Error[i] > 0 && finite(l.Error[i]) {
			top, bottom := place(across, y.pixel(l.Y[i]+l.Error[i])), place(across, -2) // off a logarithmic axis
			if low := y.pixel(l.Y[i] - l.Error[i]); finite(low) {
				bottom = place(across, low)
			}
			c.fill(image.Rect(at.X, top.Y, at.X+1, bottom.Y), colour)
			c.fill(image.Rect(-4, 0, 5, 1).Add(top), colour)
			c.fill(image.Rect(-4, 0, 5, 1).Add(bottom), colour)
		}
	}
}

// stroke continues a line that is drawn pixels long, and returns its new length.
func (c canvas) stroke(from, to image.Point, colour uint8, dashed bool, drawn int) int {
	way := to.Sub(from)
	steps := int(math.Ceil(math.Hypot(float64(way.X), float64(way.Y))))
	for i := range steps {
		if !dashed || (drawn+i)/dashLength%2 == 0 {
			c.fill(image.Rect(0, 0, 2, 2).Add(from.Add(way.Mul(i).Div(steps))), colour)
		}
	}
	return drawn + steps
}

// drawLegend puts the legend at the place along the frame where it hides least.
func (p Plot) drawLegend(c canvas) {
	var size image.Point
	for _, line := range p.Lines {
		if line.Label != "" {
			width := c.text(line.Label, tickStyle, 0, -side, alignStart) // off the canvas, to measure it
			size = image.Pt(max(size.X, width+legendKey+18), size.Y+legendRow)
		}
	}
	room, box, least := c.Rect.Inset(6), image.Rectangle{}, math.MaxInt
	free := room.Size().Sub(size)
	for _, halves := range []image.Point{{2, 0}, {0, 0}, {2, 2}, {0, 2}, {2, 1}, {0, 1}, {1, 0}, {1, 2}, {1, 1}} {
		place, hidden := image.Rectangle{Max: size}.Add(room.Min).Add(image.Pt(free.X*halves.X/2, free.Y*halves.Y/2)), 0
		for i := range size.X * size.Y {
			if c.ColorIndexAt(place.Min.X+i%size.X, place.Min.Y+i/size.X) >= lineColour(0) {
				hidden++
			}
		}
		if hidden < least {
			box, least = place, hidden
		}
	}
	c.fill(box, inkRamp.index(0))
	at := box.Min.Add(image.Pt(6, legendRow/2))
	for i, line := range p.Lines {
		if line.Label != "" {
			c.stroke(at, at.Add(image.Pt(legendKey, 0)), lineColour(i), line.Dashed, 0)
			c.text(line.Label, tickStyle, at.X+legendKey+6, at.Y+6, alignStart)
			at.Y += legendRow
		}
	}
}
