package uvdata

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/visage/visage/sky"
)

// LoadAll is Load for several files of one pointing, such as the two bands or
// the nights of an observation. The selection applies to each. Stations of the
// same name are one; windows stay apart.
func LoadAll(ctx context.Context, paths []string, selection Selection, progress sky.Progress) (*Set, error) {
	if len(paths) == 0 {
		return nil, errors.New("no input file")
	}
	all, err := Load(ctx, paths[0], selection, progress)
	if err != nil {
		return nil, err
	}
	for _, path := range paths[1:] {
		next, err := Load(ctx, path, selection, progress)
		if err != nil {
			return nil, err
		}
		if !samePointing(all, next) {
			return nil, fmt.Errorf("%s is centred on %v but %s on %v; image them apart, or shift them to one phase centre",
				path, next.Field.Centre, paths[0], all.Field.Centre)
		}
		all.absorb(next)
	}
	return all, nil
}

// samePointing reports whether the phase centres differ by too little to matter:
// a twentieth of the finest fringe.
func samePointing(first, second *Set) bool {
	a, b := first.Field.Centre, second.Field.Centre
	if math.Abs(a.Equinox-b.Equinox) > 1e-3 {
		return false
	}
	apart := math.Hypot(math.Remainder(float64(a.RA-b.RA), 2*math.Pi)*math.Cos(float64(a.Dec)), float64(a.Dec-b.Dec))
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
	index, known := make([]int32, len(other.Stations)), s.Stations
	for i, station := range other.Stations {
		index[i] = int32(slices.IndexFunc(known, func(old Station) bool { return old.Name == station.Name }))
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
