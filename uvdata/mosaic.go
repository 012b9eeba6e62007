package uvdata

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/visage/visage/primarybeam"
	"github.com/visage/visage/sky"
)

// ErrUnknownDish marks a mosaic whose primary beam has no model.
var ErrUnknownDish = errors.New("the primary beam is not known")

// Pointings returns the distinct places at which the set's dishes pointed.
func (s *Set) Pointings() (pointings []*Field) {
	seen := map[sky.Direction]bool{}
	for _, band := range s.Bands {
		if pointing := cmp.Or(band.Pointing, &s.Field); !seen[pointing.Centre] {
			pointings, seen[pointing.Centre] = append(pointings, pointing), true
		}
	}
	return pointings
}

// KnownDishes is Dishes for work that cannot do without them.
func (h *Header) KnownDishes() ([]primarybeam.Dish, error) {
	dishes := h.Dishes()
	if dishes == nil {
		return nil, fmt.Errorf("%w for the dishes of %q (--primary-beam takes %s)", ErrUnknownDish, h.Telescope, primarybeam.Choices)
	}
	return dishes, nil
}

// checkMosaic requires each pointing to be joined to the others by main lobes
// that overlap at a frequency in Hz. A calibrator is not.
func (h *Header) checkMosaic(pointings []*Field, hertz float64) error {
	dishes, err := h.KnownDishes()
	if err != nil {
		return err
	}
	var reach sky.Angle
	for _, dish := range slices.Compact(dishes) {
		reach = max(reach, 2*primarybeam.NewPattern(dish, dish, hertz).Radius(0))
	}
	joined, apart := []*Field{pointings[0]}, slices.Clone(pointings[1:])
	for i := 0; i < len(joined); i++ {
		apart = slices.DeleteFunc(apart, func(other *Field) bool {
			near := joined[i].Centre.SameFrame(other.Centre) && joined[i].Centre.Separation(other.Centre) <= reach
			if near {
				joined = append(joined, other)
			}
			return near
		})
	}
	if len(apart) > 0 {
		return fmt.Errorf("the primary beams of %s and %s do not meet", pointings[0].describe(), apart[0].describe())
	}
	return nil
}

func (f *Field) describe() string { return strings.TrimSpace(f.Name + " at " + f.Centre.String()) }

// pointAtCentre records the phase centre as the pointing of the bands that have none.
func (s *Set) pointAtCentre() {
	field := s.Field
	for b := range s.Bands {
		s.Bands[b].Pointing = cmp.Or(s.Bands[b].Pointing, &field)
	}
}

// unite ends the reading of a set, until which the phases of each band refer to
// its own pointing. It moves them to the middle of the mosaic, or as shift says.
func (s *Set) unite(shift string) error {
	pointings := s.Pointings()
	field := *pointings[0]
	if len(pointings) > 1 {
		lowest := math.Inf(1)
		for _, band := range s.Bands {
			lowest = min(lowest, slices.Min(band.Freq))
		}
		if err := s.checkMosaic(pointings, lowest); err != nil {
			return fmt.Errorf("the pointings make no mosaic, as %w", err)
		}
		field.Name, field.Centre = sharedName(pointings), middleOf(pointings)
		s.Notes = append(slices.Clip(s.Notes), fmt.Sprintf("a mosaic of %d pointings", len(pointings)))
	}
	if shift != "" {
		centre, err := parseShift(shift, field.Centre)
		if err != nil {
			return fmt.Errorf("--shift: %w", err)
		}
		s.Notes = append(slices.Clip(s.Notes), fmt.Sprintf("shifted the phase centre by %s, from %s", field.Centre.Separation(centre), field.Centre))
		field.Centre = centre
	}
	if len(pointings) > 1 || shift != "" {
		s.pointAtCentre()
		rephase(s.Bands, field.Centre)
	}
	s.Field = field
	return nil
}

// middleOf returns the centre of the box around some pointings.
func middleOf(pointings []*Field) sky.Direction {
	var low, high r3.Vec
	first := pointings[0].Centre
	for _, pointing := range pointings {
		c := first.Cosines(pointing.Centre)
		low.X, low.Y, high.X, high.Y = min(low.X, c.X), min(low.Y, c.Y), max(high.X, c.X), max(high.Y, c.Y)
	}
	l, m := (low.X+high.X)/2, (low.Y+high.Y)/2
	return first.At(l, m)
}

// sharedName returns the whole words that all the names start with, or else the first name.
func sharedName(pointings []*Field) string {
	name := pointings[0].Name
	for slices.ContainsFunc(pointings, func(p *Field) bool { return !strings.HasPrefix(p.Name, name) }) {
		name = name[:max(0, strings.LastIndexAny(name, "_- "))]
	}
	return cmp.Or(name, pointings[0].Name)
}
