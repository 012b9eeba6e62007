package uvdata

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/visage/visage/internal/memory"
)

// FrequencyRange holds the frequencies from Low up to, but not including,
// High, in Hz. The zero value holds all.
type FrequencyRange struct{ Low, High float64 }

// Holds reports whether a frequency is in the range.
func (r FrequencyRange) Holds(frequency float64) bool {
	return r == FrequencyRange{} || frequency >= r.Low && frequency < r.High
}

// view returns a reader whose Stokes I is what the selection asks for.
func (s Selection) view(reader Reader) (_ Reader, err error) {
	if s.Stokes != 0 && s.Stokes != StokesI {
		if reader, err = newPolarisedReader(reader, s.Stokes); err != nil {
			return nil, err
		}
	}
	if s.Continuum.Channels != "" {
		if reader, err = newContinuumReader(reader, s); err != nil {
			return nil, err
		}
	}
	if s.Frame != "" {
		return newDopplerReader(reader, s)
	}
	return reader, nil
}

// noData is ErrNoData in other words.
type noData string

func (n noData) Error() string        { return string(n) }
func (n noData) Is(target error) bool { return target == ErrNoData }

// explain fits an error of reading to the selection. Of several files, some may
// well have nothing in a range of frequencies.
func (s Selection) explain(err error) error {
	switch {
	case !errors.Is(err, ErrNoData) || errors.Is(err, errNoneSelected):
	case s.Between != FrequencyRange{}:
		return errNoneSelected
	case s.Stokes > StokesI:
		return noData(strings.Replace(err.Error(), "Stokes I", "Stokes "+s.Stokes.String(), 1))
	}
	return err
}

// Channel is one channel of one input.
type Channel struct {
	Frequency, Width float64 // in Hz; the width is zero if unknown
	Frame            string  // as Window.Frame, but never empty
	RestFrequency    float64 // in Hz; zero if unknown
	Rows             int     // flagged ones too
}

// Channels lists the channels that LoadAll would read, by rising frequency,
// without reading their samples. It fails as LoadAll does on a selection that
// a file cannot serve.
func Channels(ctx context.Context, paths []string, selection Selection) (all []Channel, err error) {
	if err := checkDistinct(paths); err != nil {
		return nil, err
	}
	for _, path := range paths {
		channels, err := channelsOf(ctx, path, selection)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		all = append(all, channels...)
	}
	return byFrequency(all), nil
}

func channelsOf(ctx context.Context, path string, selection Selection) (channels []Channel, err error) {
	reader, _, err := Open(ctx, path, selection.Options)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	view, err := selection.view(reader)
	if err != nil {
		return nil, err
	}
	layout := view.Layout()
	fields, err := selection.pickFields(layout)
	if err != nil {
		return nil, err
	}
	cuts, err := selection.cuts(layout)
	if err != nil {
		return nil, err
	}
	rows := make([]int, len(cuts))
	for _, span := range layout.Spans {
		if slices.Contains(fields, span.Field) {
			rows[span.Setup] += span.Rows
		}
	}
	for setup, parts := range cuts {
		for _, part := range parts {
			window := &layout.Windows[part.window]
			for _, frequency := range part.freq {
				channels = append(channels, Channel{frequency, window.ChannelWidth, frameOf(*window), window.RestFrequency, rows[setup]})
			}
		}
	}
	if channels = slices.DeleteFunc(channels, func(c Channel) bool { return c.Rows == 0 }); len(channels) == 0 {
		return nil, nothingSelected(layout, fields[0])
	}
	return channels, nil
}

// Channels is the function of that name for a set.
func (s *Set) Channels() (all []Channel) {
	for _, band := range s.Bands {
		window := s.Window(&band)
		for _, frequency := range band.Freq {
			all = append(all, Channel{frequency, window.ChannelWidth, frameOf(window), window.RestFrequency, len(band.Rows)})
		}
	}
	return byFrequency(all)
}

func byFrequency(channels []Channel) []Channel {
	slices.SortStableFunc(channels, func(a, b Channel) int { return cmp.Compare(a.Frequency, b.Frequency) })
	return channels
}

// Between returns the set's channels in a range, and for each of its bands the
// index of the band that it came from. It shares the rows, and any band that
// lies wholly in the range. Bands with no usable sample there are left out.
// Its counts are of usable and flagged samples alone.
func (s *Set) Between(r FrequencyRange) (part *Set, origins []int) {
	part = new(*s)
	part.Bands, part.Counts, part.cache = nil, Counts{}, nil
	for b, band := range s.Bands {
		if channels := indices(len(band.Freq), func(c int) bool { return r.Holds(band.Freq[c]) }); len(channels) < len(band.Freq) {
			width := len(band.Freq)
			band.Freq, band.Vis, band.Weight = columns(band.Freq, width, channels), columns(band.Vis, width, channels), columns(band.Weight, width, channels)
		}
		usable := 0
		for _, weight := range band.Weight {
			if weight > 0 {
				usable++
			}
		}
		if part.Counts.add(Counts{Usable: usable, Flagged: len(band.Weight) - usable}); usable > 0 {
			part.Bands, origins = append(part.Bands, band), append(origins, b)
		}
	}
	return part, origins
}

// columns copies some columns of a table whose rows have the given width, to
// its cache if it lies in one.
func columns[T any](table []T, width int, picked []int) []T {
	size := len(table) / width * len(picked)
	out, err := memory.MakeIn[T](memory.CacheOf(table), size)
	if err != nil { // the disk is full
		out = make([]T, size)
	}
	for at, i := 0, 0; i < len(out); at += width {
		for _, c := range picked {
			out[i] = table[at+c]
			i++
		}
	}
	return out
}
