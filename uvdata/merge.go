package uvdata

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/visage/visage/sky"
)

// LoadAll is Load for several files, such as the bands, the nights or the
// pointings of an observation. The selection applies to each. Stations of the
// same name and dish are one; windows stay apart. A file that lies wholly outside the
// selected times, stations and uv range is left out, with a note.
func LoadAll(ctx context.Context, paths []string, selection Selection, progress sky.Progress) (set *Set, err error) {
	store := &store{Memory: selection.Memory, filesLeft: len(paths)}
	defer func() { store.handOver(set, err) }()
	rows, err := selection.filter()
	if err = cmp.Or(err, checkDistinct(paths)); err != nil {
		return nil, err
	}
	var all *Set
	var first string
	var notes []string
	for _, path := range paths {
		store.filesLeft--
		next, err := load(ctx, path, selection, rows, store, progress)
		switch {
		case errors.Is(err, errNoneSelected):
			notes = append(notes, path+": left out, since none of it is selected")
			continue
		case err != nil:
			return nil, err
		case all == nil:
			all, first = next, path
		case samePointing(all, next):
			all.absorb(next)
		case !selection.Mosaic:
			return nil, fmt.Errorf("%s is centred on %v but %s on %v; give them apart, or shift them to one phase centre",
				path, next.Field.Centre, first, all.Field.Centre)
		default:
			next.pointAtCentre()
			all.absorb(next)
		}
		for _, note := range next.Notes {
			if len(paths) > 1 {
				note = path + ": " + note
			}
			notes = append(notes, note)
		}
	}
	if err = rows.unknownStation(); err == nil && all == nil {
		err = errNoneSelected
	} else if err == nil {
		all.Notes = notes
		err = all.unite(selection.Shift)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", strings.Join(paths, ", "), err)
	}
	return all, nil
}

// checkDistinct refuses a file that is given twice, which would halve its errors' variance.
func checkDistinct(paths []string) error {
	if len(paths) == 0 {
		return errors.New("no input file")
	}
	infos := make([]os.FileInfo, len(paths))
	for i, path := range paths {
		infos[i], _ = os.Stat(path) // Open says what is wrong
		if k := slices.IndexFunc(infos[:i], func(info os.FileInfo) bool { return os.SameFile(info, infos[i]) }); k >= 0 {
			return fmt.Errorf("%s and %s are the same file; give it once", paths[k], path)
		}
	}
	return nil
}

// samePointing reports whether the phase centres differ by too little to matter:
// a twentieth of the finest fringe.
func samePointing(first, second *Set) bool {
	a, b := first.Field.Centre, second.Field.Centre
	if !a.SameFrame(b) {
		return false
	}
	apart := float64(a.Separation(b))
	if apart == 0 {
		return true
	}
	var both FieldSummary
	for _, band := range slices.Concat(first.Bands, second.Bands) {
		both.measure(&band)
	}
	return apart*both.Longest < 0.05
}

// absorb moves another set's bands into s.
func (s *Set) absorb(other *Set) {
	s.settleDishes("")
	other.settleDishes("")
	index, known := make([]int32, len(other.Stations)), s.Stations
	for i, station := range other.Stations {
		index[i] = int32(slices.IndexFunc(known, func(old Station) bool { return old.Name == station.Name && old.Dish == station.Dish }))
		if index[i] < 0 || slices.Contains(index[:i], index[i]) {
			index[i] = int32(len(s.Stations))
			s.Stations = append(s.Stations, station)
		}
	}
	for b, band := range other.Bands {
		if b == 0 || !band.SharesRows(&other.Bands[b-1]) {
			for r, row := range band.Rows {
				band.Rows[r].Station1, band.Rows[r].Station2 = index[row.Station1], index[row.Station2]
			}
		}
		band.Window += len(s.Windows)
		s.Bands = append(s.Bands, band)
	}
	s.Windows = append(s.Windows, other.Windows...)
	s.Counts.add(other.Counts)
}
