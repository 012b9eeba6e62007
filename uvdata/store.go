package uvdata

import (
	"cmp"
	"errors"

	"github.com/visage/visage/internal/memory"
)

// Bytes is an amount of memory. As text it has a unit, such as 500MB or 1.5GiB.
type Bytes = memory.Bytes

// Memory says how large a set may be in memory. A larger one is cached on disk,
// in files that vanish at [Set.Close] or when the program ends in any way. It
// is used just like one in memory.
type Memory struct {
	// Allowance is for the set and for what imaging it keeps for each sample. Zero
	// is half of what the machine, or the process's control group, can spare.
	Allowance Bytes
	// TempDir holds the cache. Empty is the system's folder for temporary files.
	TempDir string
	// Window, unless zero, bounds how much of the cache is in memory at once, which
	// is otherwise half the allowance.
	Window Bytes
	// NoCache refuses a larger set, with ErrNoRoom.
	NoCache bool
}

// ErrNoRoom marks a set that is too large for memory, and may not be cached.
var ErrNoRoom = errors.New("the data do not fit in memory")

// What a sample and a row take while they are imaged. Each is held with its
// imaging weight and its residual, and is listed in a plan.
const sampleBytes, rowBytes = 26, 52

// store places the tables of one set, which may come from several files.
type store struct {
	Memory
	filesLeft int // after the one that is being read
	held      Bytes
	cache     *memory.Cache
}

// newTables returns a table for each number of rows, whose cuts repeat.
func (s *store) newTables(lengths []int, cuts [][]cut) (tables []table, err error) {
	rows, samples := 0, 0
	for home, length := range lengths {
		rows += length
		for _, part := range cuts[home%len(cuts)] {
			samples += length * len(part.freq)
		}
	}
	if err := s.expect(rows, samples); err != nil {
		return nil, err
	}
	for home, length := range lengths {
		t := table{live: make([]bool, length)}
		if t.rows, err = memory.MakeIn[Row](s.cache, length); err != nil {
			return nil, err
		}
		for _, part := range cuts[home%len(cuts)] {
			band := Band{Window: part.window, Freq: part.freq}
			if band.Vis, err = memory.MakeIn[complex64](s.cache, length*len(part.freq)); err != nil {
				return nil, err
			}
			if band.Weight, err = memory.MakeIn[float32](s.cache, len(band.Vis)); err != nil {
				return nil, err
			}
			t.bands = append(t.bands, band)
		}
		tables = append(tables, t)
	}
	return tables, nil
}

// handOver gives the cache to the set, or closes it if the reading failed.
func (s *store) handOver(set *Set, err error) {
	if err != nil || set == nil {
		s.cache.Close()
		return
	}
	set.cache = s.cache
}

// expect opens the cache if a file's tables do not fit. It takes later files to be as large.
func (s *store) expect(rows, samples int) (err error) {
	allowance, size := cmp.Or(s.Allowance, memory.DefaultBudget()/2), ImagingBytes(rows, samples)
	switch {
	case s.cache != nil:
	case s.held+size*Bytes(1+s.filesLeft) <= allowance:
		s.held += size
	case s.NoCache:
		return ErrNoRoom
	default: // the other half is for what is touched while pages are shed
		window := max(allowance-s.held, leastAllowance) / 2
		s.cache, err = memory.NewCache(s.TempDir, min(window, cmp.Or(s.Window, window)))
	}
	return err
}

// leastAllowance keeps pages from being shed as fast as they come.
const leastAllowance = 100 * memory.MB

// ImagingBytes is the memory that rows and their samples take while they are imaged.
func ImagingBytes(rows, samples int) Bytes { return Bytes(rows)*rowBytes + Bytes(samples)*sampleBytes }

// Footprint returns the memory that the set takes while it is imaged, apart from
// the bands that are cached on disk, and whether there are any.
func (s *Set) Footprint() (held Bytes, cached bool) {
	for b, band := range s.Bands {
		switch {
		case memory.CacheOf(band.Vis) != nil:
			cached = true
		case b > 0 && band.SharesRows(&s.Bands[b-1]):
			held += ImagingBytes(0, len(band.Vis))
		default:
			held += ImagingBytes(len(band.Rows), len(band.Vis))
		}
	}
	return held, cached
}

// CopyBytes returns the memory that a copy of the set would take while it is imaged.
func (s *Set) CopyBytes() (size Bytes) {
	for _, band := range s.Bands {
		size += ImagingBytes(len(band.Rows), len(band.Vis))
	}
	return size
}

// Close gives back the disk space of a set that was too large for memory. After
// it, nothing may use the set's bands, or a plan that was made of them. A program
// that loads only one set need not call it.
func (s *Set) Close() {
	if s != nil && s.cache != nil {
		s.cache.Close()
		s.Bands = nil
	}
}
