package uvdata

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// ErrSeveralFields marks a file with several fields that cannot be read as one.
var ErrSeveralFields = errors.New("it holds several fields")

// pickFields returns the indices of the selected fields, among those that have
// rows. They are several only if they make a mosaic.
func (s Selection) pickFields(layout *Layout) ([]int, error) {
	var present []int
	for _, span := range layout.Spans {
		present = append(present, span.Field)
	}
	slices.Sort(present)
	if present = slices.Compact(present); len(present) == 0 {
		return nil, fmt.Errorf("%w: it has no rows", ErrNoData)
	}
	wanted := strings.TrimSpace(s.Field)
	picked := matchFields(layout, present, cmp.Or(wanted, "*"))
	if len(picked) == 0 { // a name may hold commas, so a list comes second
		for item := range strings.SplitSeq(wanted, ",") {
			matches := matchFields(layout, present, strings.TrimSpace(item))
			if len(matches) == 0 {
				return nil, fmt.Errorf("it has no field %q; choose with --field among %s", item, listFields(layout, present))
			}
			picked = append(picked, matches...)
		}
		slices.Sort(picked)
		picked = slices.Compact(picked)
	}
	if len(picked) == 1 {
		return picked, nil
	}
	several := ErrSeveralFields
	if wanted != "" {
		several = fmt.Errorf("%w that match %q", several, wanted)
	}
	if !s.Mosaic {
		return nil, fmt.Errorf("%w; choose an ID with --field: %s", several, listFields(layout, picked))
	}
	if err := s.checkFields(layout, picked); err != nil {
		return nil, fmt.Errorf("%w, which make no mosaic, as %w; choose with --field among %s", several, err, listFields(layout, picked))
	}
	return picked, nil
}

// matchFields returns the fields that an ID, a name, the start of names with a
// star after it, or a range of IDs stands for, tried in that order.
func matchFields(layout *Layout, among []int, item string) (matches []int) {
	start, starred := strings.CutSuffix(strings.ToLower(item), "*")
	first, last, isRange := parseRange(item)
	for _, fits := range []func(Field) bool{
		func(f Field) bool { return item == strconv.Itoa(f.ID) },
		func(f Field) bool { return item != "*" && strings.EqualFold(item, f.Name) },
		func(f Field) bool { return starred && strings.HasPrefix(strings.ToLower(f.Name), start) },
		func(f Field) bool { return isRange && f.ID >= first && f.ID <= last },
	} {
		if matches = slices.DeleteFunc(slices.Clone(among), func(f int) bool { return !fits(layout.Fields[f]) }); len(matches) > 0 {
			break
		}
	}
	return matches
}

// checkFields says why some of a file's fields make no mosaic, before they are read.
func (s Selection) checkFields(layout *Layout, picked []int) error {
	var pointings []*Field
	for _, f := range picked {
		field := &layout.Fields[f]
		if k := slices.IndexFunc(pointings, func(p *Field) bool { return p.Centre == field.Centre }); k >= 0 && s.Field == "" && pointings[k].Name != field.Name {
			return errors.New("the file gives two of them the same position")
		}
		pointings = append(pointings, field)
	}
	cuts, err := s.cuts(layout)
	if err != nil {
		return err
	}
	var frequencies []float64
	for _, part := range slices.Concat(cuts...) {
		frequencies = append(frequencies, slices.Min(part.freq))
	}
	if frequencies == nil {
		return nil // reading says that there are no data
	}
	header := layout.Header
	if s.PrimaryBeam != "" {
		header.Stations = []Station{{Dish: s.PrimaryBeam}}
	}
	return header.checkMosaic(pointings, slices.Min(frequencies))
}

func listFields(layout *Layout, fields []int) string {
	const most = 20
	var names []string
	for _, f := range fields[:min(most, len(fields))] {
		names = append(names, fmt.Sprintf("%d (%s)", layout.Fields[f].ID, layout.Fields[f].Name))
	}
	if len(fields) > most {
		names = append(names, fmt.Sprintf("and %d more that visage info lists", len(fields)-most))
	}
	return strings.Join(names, ", ")
}
