package report

import (
	"image"

	"codeberg.org/go-fonts/liberation/liberationsansbold"
	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
)

// style is a way to set text.
type style struct {
	size float64 // in pixels
	bold bool
	ink  float64 // 1 is black
}

var (
	titleStyle    = style{size: 30, bold: true, ink: 1}
	subtitleStyle = style{size: 18, ink: 0.65}
	headingStyle  = style{size: 20, bold: true, ink: 1}
	noteStyle     = style{size: 16, ink: 0.65}
	labelStyle    = style{size: 17, ink: 0.9}
	tickStyle     = style{size: 15, ink: 0.9}
)

// Alignments: the share of a text that lies before its anchor.
const (
	alignStart  = 0.0
	alignCentre = 0.5
	alignEnd    = 1.0
)

// fonts holds the regular font under false and the bold one under true.
type fonts map[bool]*opentype.Font

func loadFonts() (fonts, error) {
	regular, err := opentype.Parse(liberationsansregular.TTF)
	if err != nil {
		return nil, err
	}
	bold, err := opentype.Parse(liberationsansbold.TTF)
	return fonts{false: regular, true: bold}, err
}

// canvas draws on one part of the page, from one goroutine.
type canvas struct {
	*image.Paletted
	fonts fonts
}

func newCanvas(page *image.Paletted, bounds image.Rectangle, fonts fonts) canvas {
	return canvas{page.SubImage(bounds).(*image.Paletted), fonts}
}

func (c canvas) fill(r image.Rectangle, colour uint8) {
	for y := r.Min.Y; y < r.Max.Y; y++ {
		for x := r.Min.X; x < r.Max.X; x++ {
			c.SetColorIndex(x, y, colour)
		}
	}
}

// text writes a line on white, with its baseline at y, and returns its width.
func (c canvas) text(line string, s style, x, y int, align float64) int {
	return c.typeset(line, s, align, func(along, down int) (int, int) { return x + along, y + down })
}

// textUpward writes a line that reads upward, centred on y, with its baseline at x.
func (c canvas) textUpward(line string, s style, x, y int) {
	c.typeset(line, s, alignCentre, func(along, down int) (int, int) { return x + down, y - along })
}

func (c canvas) typeset(line string, s style, align float64, place func(along, down int) (x, y int)) int {
	face, _ := opentype.NewFace(c.fonts[s.bold], &opentype.FaceOptions{Size: s.size, DPI: 72}) // never fails
	bounds, width := font.BoundString(face, line)
	mask := image.NewAlpha(image.Rect(bounds.Min.X.Floor(), bounds.Min.Y.Floor(), bounds.Max.X.Ceil(), bounds.Max.Y.Ceil()))
	(&font.Drawer{Dst: mask, Src: image.Opaque, Face: face}).DrawString(line)
	shift := int(align * float64(width.Round()))
	for down := mask.Rect.Min.Y; down < mask.Rect.Max.Y; down++ {
		for along := mask.Rect.Min.X; along < mask.Rect.Max.X; along++ {
			if cover := mask.AlphaAt(along, down).A; cover > 0 {
				x, y := place(along-shift, down)
				c.SetColorIndex(x, y, inkRamp.index(s.ink*float64(cover)/0xff))
			}
		}
	}
	return width.Round()
}

func (c canvas) tickBelow(frame image.Rectangle, x int, text string) {
	c.fill(image.Rect(x, frame.Max.Y, x+1, frame.Max.Y+tickLength), black)
	c.text(text, tickStyle, x, frame.Max.Y+22, alignCentre)
}

func (c canvas) tickBeside(frame image.Rectangle, y int, text string) {
	c.fill(image.Rect(frame.Min.X-tickLength, y, frame.Min.X, y+1), black)
	c.text(text, tickStyle, frame.Min.X-tickLength-4, y+5, alignEnd)
}

func (c canvas) labelBelow(frame image.Rectangle, text string) {
	c.text(text, labelStyle, (frame.Min.X+frame.Max.X)/2, frame.Max.Y+46, alignCentre)
}

func (c canvas) labelBeside(frame image.Rectangle, text string) {
	c.textUpward(text, labelStyle, frame.Min.X-50, (frame.Min.Y+frame.Max.Y)/2)
}
