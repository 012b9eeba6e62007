package fits

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/visage/visage/sky"
)

// CubeShape describes a cube with axes RA, Dec, frequency or velocity, and Stokes.
type CubeShape struct {
	Grid     sky.Grid
	Channels int   // from Meta.Frequency on, Meta.Bandwidth apart
	Stokes   []int // evenly spaced; 1 to 4 are I, Q, U and V
	// Velocity makes the third axis the radio velocity for Meta.RestFrequency.
	// The frequency is then the alternative description F.
	Velocity bool
	// Beams, unless nil, has one for each plane, and replaces Meta.Beam by a
	// BEAMS table as CASA writes it, unless all are the same.
	Beams []sky.Beam
}

// RadioVelocity is c(1 − ν/ν₀), in m/s.
func RadioVelocity(frequency, rest float64) float64 {
	return sky.SpeedOfLight * (rest - frequency) / rest
}

// StreamCube writes a cube, asking for one plane at a time: first all channels
// of the first Stokes parameter.
func StreamCube(out io.Writer, shape CubeShape, meta Meta, plane func(index int) (*sky.Image, error)) error {
	grid, planes := shape.Grid, shape.Channels*len(shape.Stokes)
	if planes == 0 || shape.Beams != nil && len(shape.Beams) != planes || shape.Velocity && !(meta.RestFrequency > 0) {
		return errors.New("a cube needs planes, a beam for each or none, and a rest frequency for its velocities")
	}
	var cards []Card
	table := len(slices.Compact(slices.Clone(shape.Beams))) > 1
	if table {
		meta.Beam, cards = sky.Beam{}, []Card{{"EXTEND", true, ""}, {"CASAMBM", true, "the beams are in a table"}}
	} else if shape.Beams != nil {
		meta.Beam = shape.Beams[0]
	}
	cards = slices.Concat(cards, meta.descriptionCards(), shape.coordinateCards(&meta), History(meta.History...))
	writer, err := NewWriter(out, []int{grid.Width, grid.Height, shape.Channels, len(shape.Stokes)}, cards)
	if err != nil {
		return err
	}
	for index := range planes {
		image, err := plane(index)
		if err != nil {
			return err
		}
		if err := writer.writePlane(image, grid); err != nil {
			return err
		}
	}
	if err := writer.EndData(); err != nil || !table {
		return err
	}
	return shape.writeBeams(writer)
}

// coordinateCards are those of one plane, with the last two axes replaced.
func (s CubeShape) coordinateCards(meta *Meta) []Card {
	spectral := Axis{Type: "FREQ", Unit: "Hz", Value: meta.Frequency, Step: meta.Bandwidth}
	stokes := Axis{Type: "STOKES", Value: float64(s.Stokes[0]), Step: 1}
	if len(s.Stokes) > 1 {
		stokes.Step = float64(s.Stokes[1] - s.Stokes[0])
	}
	cards := meta.coordinateCards(s.Grid)
	var alternative []Card
	if rest := meta.RestFrequency; s.Velocity {
		for _, card := range cards {
			card.Key += "F"
			alternative = append(alternative, card)
		}
		alternative = replaceAxes(alternative, "F", spectral, stokes)
		spectral = Axis{Type: "VRAD", Unit: "m/s", Value: RadioVelocity(meta.Frequency, rest), Step: -sky.SpeedOfLight * meta.Bandwidth / rest}
	}
	if s.Channels > 1 && meta.RestFrequency == 0 { // a made-up one would give made-up velocities
		cards = slices.DeleteFunc(cards, func(card Card) bool { return card.Key == "RESTFRQ" })
	}
	return append(replaceAxes(cards, "", spectral, stokes), alternative...)
}

// replaceAxes changes the third and fourth axes of the description with this suffix.
func replaceAxes(cards []Card, suffix string, third, fourth Axis) []Card {
	for _, card := range AxisCards(3, third, fourth) {
		card.Key += suffix
		cards[slices.IndexFunc(cards, func(old Card) bool { return old.Key == card.Key })] = card
	}
	return cards
}

func (s CubeShape) writeBeams(writer *Writer) error {
	rows := make([][]Cell, len(s.Beams))
	for i, beam := range s.Beams {
		rows[i] = []Cell{
			{"BMAJ", "arcsec", []float32{float32(beam.Major.In(sky.Arcsec))}},
			{"BMIN", "arcsec", []float32{float32(beam.Minor.In(sky.Arcsec))}},
			{"BPA", "deg", []float32{float32(beam.PA.In(sky.Degree))}},
			{"CHAN", "", []int32{int32(i % s.Channels)}},
			{"POL", "", []int32{int32(i / s.Channels)}},
		}
	}
	if err := writer.WriteTable("BEAMS", []Card{{"EXTVER", 1, ""}, {"NCHAN", s.Channels, ""}, {"NPOL", len(s.Stokes), ""}}, rows); err != nil {
		return fmt.Errorf("the beams: %w", err)
	}
	return nil
}
