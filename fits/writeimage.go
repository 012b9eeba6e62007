package fits

import (
	"cmp"
	"errors"
	"io"
	"math"

	"github.com/visage/visage/sky"
)

// WriteImage writes one Stokes I plane with axes RA, Dec, frequency and Stokes.
// Meta.Centre lies at pixel (Width/2, Height/2), and pixels beyond the horizon
// are blank. An image whose Cell is zero gets no coordinates.
func WriteImage(out io.Writer, image *sky.Image, meta Meta) error {
	return WriteCube(out, []*sky.Image{image}, meta)
}

// WriteCube is WriteImage for planes on one grid, stacked along the third axis.
func WriteCube(out io.Writer, planes []*sky.Image, meta Meta) error {
	if len(planes) == 0 {
		return errors.New("a cube needs at least one plane")
	}
	grid := planes[0].Grid
	axes, cards := []int{grid.Width, grid.Height, len(planes)}, meta.descriptionCards()
	if grid.Cell != 0 {
		axes, cards = append(axes, 1), append(cards, meta.coordinateCards(grid)...)
	}
	writer, err := NewWriter(out, axes, append(cards, History(meta.History...)...))
	if err != nil {
		return err
	}
	for _, plane := range planes {
		if err := writer.writePlane(plane, grid); err != nil {
			return err
		}
	}
	return writer.EndData()
}

// writePlane blanks the pixels beyond the horizon, in the file alone.
func (w *Writer) writePlane(plane *sky.Image, grid sky.Grid) error {
	if plane.Grid != grid {
		return errors.New("the planes of a cube must share one grid")
	}
	const stripPixels = 1 << 16 // written at once
	strip := make([]float32, 0, min(grid.Len(), stripPixels+grid.Width))
	for y := range grid.Height {
		strip = append(strip, plane.Row(y)...)
		blankBeyondHorizon(strip[len(strip)-grid.Width:], grid, y)
		if len(strip) >= stripPixels || y == grid.Height-1 {
			if err := w.WriteFloats(strip); err != nil {
				return err
			}
			strip = strip[:0]
		}
	}
	return nil
}

func blankBeyondHorizon(row []float32, grid sky.Grid, y int) {
	beyond := func(x int) bool {
		l, m := grid.Cosines(x, y)
		return l*l+m*m >= 1
	}
	if !beyond(0) { // the first pixel is the farthest out
		return
	}
	for x := range row {
		if beyond(x) {
			row[x] = float32(math.NaN())
		}
	}
}

func (m *Meta) descriptionCards() []Card {
	cards := []Card{{"BTYPE", "Intensity", ""}}
	for _, card := range []Card{{"BUNIT", m.Unit, ""}, {"OBJECT", m.Object, ""}, {"TELESCOP", m.Telescope, ""}} {
		if card.Value != "" {
			cards = append(cards, card)
		}
	}
	if m.Beam.Major > 0 {
		cards = append(cards,
			Card{"BMAJ", m.Beam.Major.In(sky.Degree), "[deg] FWHM"},
			Card{"BMIN", m.Beam.Minor.In(sky.Degree), "[deg] FWHM"},
			Card{"BPA", m.Beam.PA.In(sky.Degree), "[deg] north through east"})
	}
	if m.Date != 0 {
		cards = append(cards, Card{"DATE-OBS", FormatDate(m.Date), ""}, Card{"MJD-OBS", m.Date, ""}, Card{"TIMESYS", "UTC", ""})
	}
	if m.Site != [3]float64{} {
		cards = append(cards, Card{"OBSGEO-X", m.Site[0], "[m]"}, Card{"OBSGEO-Y", m.Site[1], "[m]"}, Card{"OBSGEO-Z", m.Site[2], "[m]"})
	}
	return append(cards, Card{"ORIGIN", "visage", ""})
}

func (m *Meta) coordinateCards(grid sky.Grid) []Card {
	cell := grid.Cell.In(sky.Degree)
	// Readers refuse a frequency or a step of zero.
	third := Axis{Type: "FREQ", Unit: "Hz", Value: cmp.Or(m.Frequency, 1), Step: cmp.Or(m.Bandwidth, 1)}
	fourth := Axis{Type: "STOKES", Value: 1, Step: 1}
	if m.Stack != "" {
		third, fourth = Axis{Type: m.Stack, Value: 1, Step: 1}, third
	}
	cards := AxisCards(1,
		Axis{Type: "RA---SIN", Unit: "deg", Value: RightAscension(m.Centre), Pixel: float64(grid.Width / 2), Step: -cell},
		Axis{Type: "DEC--SIN", Unit: "deg", Value: m.Centre.Dec.In(sky.Degree), Pixel: float64(grid.Height / 2), Step: cell},
		third, fourth)
	// Stated because the default differs at the north pole.
	cards = append(cards, Card{"LONPOLE", 180.0, "[deg]"})
	return append(append(cards, FrameCards(m.Centre)...),
		Card{"SPECSYS", cmp.Or(m.SpectralFrame, "TOPOCENT"), ""},
		Card{"RESTFRQ", cmp.Or(m.RestFrequency, m.Frequency, 1), "[Hz]"})
}

// AxisCards describes axes, numbered from first on. Types and units are written as they stand.
func AxisCards(first int, axes ...Axis) []Card {
	var cards []Card
	for i, axis := range axes {
		n := first + i
		cards = append(cards,
			Card{Indexed("CTYPE", n), axis.Type, ""}, Card{Indexed("CRVAL", n), axis.Value, ""},
			Card{Indexed("CDELT", n), axis.Step, ""}, Card{Indexed("CRPIX", n), axis.Pixel + 1, ""})
		if axis.Unit != "" {
			cards = append(cards, Card{Indexed("CUNIT", n), axis.Unit, ""})
		}
	}
	return cards
}

// FrameCards names a direction's frame and equinox.
func FrameCards(direction sky.Direction) []Card {
	filled := NewDirection(0, 0, direction.Frame, direction.Equinox)
	return []Card{{"RADESYS", filled.Frame, ""}, {"EQUINOX", filled.Equinox, ""}}
}

// RightAscension returns a direction's RA in degrees, in [0, 360).
func RightAscension(direction sky.Direction) float64 {
	ra := math.Mod(direction.RA.In(sky.Degree), 360)
	if ra < 0 {
		ra += 360
	}
	return ra
}
