package uvdata

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/visage/visage/internal/memory"
)

// FrequencyRange holds the frequencies from Low up to, but not including,
// High, in Hz. The zero value holds all.
type FrequencyRange struct{ Low, High float64 }

// Holds reports whether a frequency is in the range.
func (r FrequencyRange) Holds(frequency float64) bool {
	return r == FrequencyRange{} || frequency >= r.Low && frequency < r.High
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
	chosen, err := selection.choose(reader)
	if err != nil {
		return nil, err
	}
	rows := make([]int, len(chosen.cuts))
	for _, span := range chosen.layout.Spans {
		if slices.Contains(chosen.fields, span.Field) {
			rows[span.Setup] += span.Rows
		}
	}
	for setup, parts := range chosen.cuts {
		for _, part := range parts {
			window := &chosen.layout.Windows[part.window]
			for _, frequency := range part.freq {
				channels = append(channels, Channel{frequency, window.ChannelWidth, frameOf(*window), window.RestFrequency, rows[setup]})
			}
		}
	}
	if channels = slices.DeleteFunc(channels, func(c Channel) bool { return c.Rows == 0 }); len(channels) == 0 {
		return nil, chosen.whyEmpty()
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
