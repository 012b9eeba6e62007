package uvdata

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/visage/visage/sky"
)

// ErrNoData marks a file, or a selection, that has nothing to image.
var ErrNoData = errors.New("no usable Stokes I visibilities")

var errNoneSelected = fmt.Errorf("%w in the selected times, stations and uv range; visage info says what it holds", ErrNoData)

// Load reads the selected Stokes I data, on all cores, into memory or a cache
// on disk; see [Memory]. Rows and bands with no usable sample are left out; the
// rest keep the file's order.
func Load(ctx context.Context, path string, selection Selection, progress sky.Progress) (*Set, error) {
	return LoadAll(ctx, []string{path}, selection, progress)
}

func load(ctx context.Context, path string, selection Selection, rows *filter, store *store, progress sky.Progress) (*Set, error) {
	reader, _, err := Open(ctx, path, selection.Options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	defer reader.Close()
	set, err := read(ctx, reader, selection, rows, store, progress)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, selection.explain(err))
	}
	return set, nil
}

// Read is Load for a reader that is already open.
func Read(ctx context.Context, reader Reader, selection Selection, progress sky.Progress) (set *Set, err error) {
	store := &store{Memory: selection.Memory}
	defer func() { store.handOver(set, err) }()
	rows, err := selection.filter()
	if err != nil {
		return nil, err
	}
	set, err = read(ctx, reader, selection, rows, store, progress)
	if err == nil || errors.Is(err, errNoneSelected) {
		err = cmp.Or(rows.unknownStation(), err)
	}
	if err != nil {
		return nil, err
	}
	return set, set.unite(selection.Shift)
}

func read(ctx context.Context, reader Reader, selection Selection, rows *filter, store *store, progress sky.Progress) (*Set, error) {
	chosen, err := selection.choose(reader)
	if err != nil {
		return nil, err
	}
	tables, seats, err := chosen.allot(store)
	if err != nil {
		return nil, err
	}
	set := &Set{Header: chosen.layout.Header, Field: chosen.layout.Fields[chosen.fields[0]]}
	if set.Counts, err = chosen.fill(ctx, seats, rows, progress); err != nil {
		return nil, err
	}
	if rows != nil {
		rows.meet(&chosen.layout.Header, tables)
	}
	if c := set.Counts; c == (Counts{}) && rows != nil {
		return nil, errNoneSelected
	} else if c.Usable == 0 {
		return nil, fmt.Errorf("%w: %d are flagged, %d are not finite and %d are autocorrelations; check the flags and the selection",
			ErrNoData, c.Flagged, c.NotFinite, c.Autocorrelations)
	}
	for i := range tables {
		set.Bands = append(set.Bands, tables[i].compact()...)
	}
	set.addUnlistedStations(tables)
	if selection.PrimaryBeam != "" {
		set.settleDishes(selection.PrimaryBeam)
	}
	return set, nil
}

// addUnlistedStations gives an entry to each station that only the rows know of.
func (s *Set) addUnlistedStations(tables []table) {
	listed, index := int32(len(s.Stations)), map[int32]int32{}
	eachUnlisted := func(visit func(station *int32)) {
		for _, t := range tables {
			for r := range t.rows {
				if station := &t.rows[r].Station1; *station >= listed {
					visit(station)
				}
				if station := &t.rows[r].Station2; *station >= listed {
					visit(station)
				}
			}
		}
	}
	if eachUnlisted(func(station *int32) { index[*station] = 0 }); len(index) == 0 {
		return
	}
	header := s.Header
	s.Stations = slices.Clone(s.Stations)
	for _, station := range slices.Sorted(maps.Keys(index)) {
		index[station] = int32(len(s.Stations))
		s.Stations = append(s.Stations, Station{Name: header.stationName(station)})
	}
	eachUnlisted(func(station *int32) { *station = index[*station] })
}
