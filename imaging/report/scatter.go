package report

import (
	"fmt"
	"image"
	"io"
	"iter"
	"math"

	"github.com/visage/visage/uvdata"
)

// Coverage is a figure of visibilities: where they lie in the uv plane, and
// their amplitude against the baseline's length.
type Coverage struct {
	Title, Subtitle string
	Bands           []uvdata.Band
}

// sample is a usable visibility, with u and v in wavelengths.
type sample struct{ u, v, amplitude float64 }

func (f Coverage) samples() iter.Seq[sample] {
	return func(yield func(sample) bool) {
		for _, band := range f.Bands {
			for r, row := range band.Rows {
				for c, frequency := range band.Freq {
					i, perMetre := r*len(band.Freq)+c, frequency/uvdata.SpeedOfLight
					re, im := float64(real(band.Vis[i])), float64(imag(band.Vis[i]))
					if band.Weight[i] > 0 && !yield(sample{row.U * perMetre, row.V * perMetre, math.Sqrt(re*re + im*im)}) {
						return
					}
				}
			}
		}
	}
}

// limits returns the longest baseline, and an amplitude that a few wild samples do not set.
func (f Coverage) limits() (longest, highest float64) {
	const octaves, wildShare = 2048, 1e-3
	var byOctave [octaves]int
	count := 0
	for s := range f.samples() {
		longest, highest = max(longest, s.u*s.u+s.v*s.v), max(highest, s.amplitude)
		byOctave[math.Float64bits(s.amplitude)>>52]++
		count++
	}
	octave := octaves - 1
	for above := 0; octave > 0 && float64(above+byOctave[octave]) <= wildShare*float64(count); octave-- {
		above += byOctave[octave]
	}
	if highest = min(highest, math.Ldexp(4, octave-1022)); highest < math.SmallestNonzeroFloat32 {
		highest = 1
	}
	return max(1, math.Sqrt(longest)), highest
}

// WritePNG draws the figure.
func (f Coverage) WritePNG(w io.Writer) error {
	const room = 1.05
	longest, highest := f.limits()
	plane := newScatter("uv coverage", axis{"u", "λ", room * longest, -room * longest}, axis{"v", "λ", -room * longest, room * longest})
	profile := newScatter("Amplitude", axis{"Baseline length", "λ", (1 - room) / 2 * longest, room * longest}, axis{"Stokes I amplitude", "Jy", 0, room * highest})
	for s := range f.samples() {
		plane.add(s.u, s.v)
		plane.add(-s.u, -s.v)
		profile.add(math.Sqrt(s.u*s.u+s.v*s.v), s.amplitude)
	}
	page, fonts, err := newPage(f.Title, f.Subtitle, 2, 1)
	if err != nil {
		return err
	}
	for i, plot := range []*scatter{plane, profile} {
		plot.draw(newCanvas(page, page.Rect, fonts), image.Pt(pageMargin+marginLeft+i*panelWidth, headerHeight+marginTop))
	}
	return quickPNG.Encode(w, page)
}

// axis runs from the left or the bottom of a plot.
type axis struct {
	name, unit string
	from, to   float64
}

func (a axis) pixel(value float64) float64 { return (value - a.from) / (a.to - a.from) * side }

// marks returns the axis's label, and its ticks by their pixel.
func (a axis) marks() (label string, ticks map[int]string) {
	prefixes := []string{"n", "µ", "m", "", "k", "M", "G"}
	low, high := min(a.from, a.to), max(a.from, a.to)
	power := min(max(int(math.Floor(math.Log10(high)/3)), -3), 3)
	unit, ticks := math.Pow10(3*power), map[int]string{}
	for _, tick := range linearTicks(low/unit, high/unit) {
		ticks[int(a.pixel(tick*unit))] = tickLabel(tick)
	}
	return fmt.Sprintf("%s (%s%s)", a.name, prefixes[power+3], a.unit), ticks
}

// scatter counts points by pixel, so that any number of them can be drawn.
type scatter struct {
	title   string
	x, y    axis
	counts  []int
	outside int
}

func newScatter(title string, x, y axis) *scatter {
	return &scatter{title: title, x: x, y: y, counts: make([]int, side*side)}
}

func (s *scatter) add(x, y float64) {
	if column, row := s.x.pixel(x), s.y.pixel(y); column >= 0 && column < side && row >= 0 && row < side {
		s.counts[int(row)*side+int(column)]++
	} else {
		s.outside++
	}
}

func (s *scatter) draw(c canvas, corner image.Point) {
	frame := image.Rect(0, 0, side, side).Add(corner)
	c.text(s.title, headingStyle, corner.X, corner.Y-10, alignStart)
	if s.outside > 0 {
		c.text(fmt.Sprint(s.outside, " above the plot"), noteStyle, frame.Max.X, corner.Y-10, alignEnd)
	}
	c.fill(frame.Inset(-1), black)
	c.fill(frame, inkRamp.index(0))
	most, filled := 1, 0
	for _, count := range s.counts {
		most, filled = max(most, count), filled+min(count, 1)
	}
	const sparse = side * side / 50 // fewer pixels than this get larger dots of one colour
	for i, count := range s.counts {
		if count == 0 {
			continue
		}
		dot := image.Rect(0, 0, 1, 1).Add(image.Pt(frame.Min.X+i%side, frame.Max.Y-1-i/side))
		shade := 0.2 + 0.8*math.Log(float64(count))/math.Log(float64(max(most, 100)))
		if filled < sparse {
			dot, shade = dot.Inset(-1).Intersect(frame), 0.2
		}
		c.fill(dot, errorRamp.index(shade))
	}
	label, ticks := s.x.marks()
	for pixel, text := range ticks {
		c.tickBelow(frame, frame.Min.X+pixel, text)
	}
	c.labelBelow(frame, label)
	label, ticks = s.y.marks()
	for pixel, text := range ticks {
		c.tickBeside(frame, frame.Max.Y-1-pixel, text)
	}
	c.labelBeside(frame, label)
}
