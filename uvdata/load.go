package uvdata

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/visage/visage/internal/parallel"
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

// table gathers the rows of one field and setup, and a band for each of its cuts.
type table struct {
	rows  []Row
	live  []bool
	bands []Band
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
	reader, err := selection.view(reader)
	if err != nil {
		return nil, err
	}
	layout := reader.Layout()
	fields, err := selection.pickFields(layout)
	if err != nil {
		return nil, err
	}
	cuts, err := selection.cuts(layout)
	if err != nil {
		return nil, err
	}
	// Each span has its place before any is read, so workers decode straight into the set.
	var spans []Span
	var places, homes []int // a span's first row, and its table
	lengths := make([]int, len(fields)*len(cuts))
	for _, span := range layout.Spans {
		if field, picked := slices.BinarySearch(fields, span.Field); picked && len(cuts[span.Setup]) > 0 {
			home := field*len(cuts) + span.Setup
			spans, places, homes = append(spans, span), append(places, lengths[home]), append(homes, home)
			lengths[home] += span.Rows
		}
	}
	if len(spans) == 0 {
		return nil, nothingSelected(layout, fields[0])
	}
	tables, err := store.newTables(lengths, cuts)
	if err != nil {
		return nil, err
	}
	for home := range tables {
		for b := 0; b < len(tables[home].bands) && len(fields) > 1; b++ {
			tables[home].bands[b].Pointing = &layout.Fields[fields[home/len(cuts)]]
		}
	}
	counts := make([]Counts, len(spans))
	err = scan(ctx, reader, spans, progress, func(s *scanner, i int) error {
		table, lo, hi := &tables[homes[i]], places[i], places[i]+spans[i].Rows
		if err := s.Read(spans[i], table.rows[lo:hi]); err != nil {
			return err
		}
		if rows != nil && s.sieve == nil {
			s.sieve = &sieve{filter: rows, header: &layout.Header, baselines: map[[2]int32]bool{}}
		}
		var count Counts
		for b, band := range table.bands {
			width := len(band.Freq)
			s.stokesI(&cuts[spans[i].Setup][b], table.rows[lo:hi],
				band.Vis[lo*width:hi*width], band.Weight[lo*width:hi*width], table.live[lo:hi], &count)
		}
		if counts[i] = count; rows != nil && s.sieve.untimed {
			return fmt.Errorf("%w; leave out --time", errNoTimes)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	set := &Set{Header: layout.Header, Field: layout.Fields[fields[0]]}
	for _, count := range counts {
		set.Counts.add(count)
	}
	if rows != nil {
		rows.meet(&layout.Header, tables)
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

func nothingSelected(layout *Layout, field int) error {
	var products []Product
	for _, span := range layout.Spans {
		if span.Field == field {
			if products = layout.Setups[span.Setup].Products; parallelHands(products) != nil {
				return fmt.Errorf("%w: field %d has none in the selected windows and channels", ErrNoData, layout.Fields[field].ID)
			}
		}
	}
	return fmt.Errorf("%w: it holds only cross-hands or polarised products %v; export it again with I, RR, LL, XX or YY",
		ErrNoData, products)
}

// compact drops the rows that are not live, and returns the bands that have data.
func (t *table) compact() []Band {
	t.rows = keepRows(t.rows, t.live, 1)
	parallel.For(2*len(t.bands), func(_, task int) {
		if band := &t.bands[task/2]; task%2 == 0 {
			band.Rows, band.Vis = t.rows, keepRows(band.Vis, t.live, len(band.Freq))
		} else {
			band.Weight = keepRows(band.Weight, t.live, len(band.Freq))
		}
	})
	return slices.DeleteFunc(t.bands, func(band Band) bool {
		return !slices.ContainsFunc(band.Weight, func(w float32) bool { return w > 0 })
	})
}

// keepRows moves the live rows, of width elements each, to the front.
func keepRows[T any](values []T, live []bool, width int) []T {
	kept := 0
	for r := range live {
		if live[r] {
			if kept != r {
				copy(values[kept*width:], values[r*width:(r+1)*width])
			}
			kept++
		}
	}
	return values[:kept*width]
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
