package uvdata

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/visage/visage/internal/memory"
	"github.com/visage/visage/sky"
)

// Summary is what a file holds.
type Summary struct {
	Format string
	Header
	Products []Product
	// Contents has an entry for each field that has rows, in the header's order.
	Contents []FieldSummary
}

// FieldSummary describes the rows of one field.
type FieldSummary struct {
	Field
	Rows       int
	Counts     Counts
	WeightSum  float64 // of the usable Stokes I samples
	Start, End float64 // modified Julian dates; zero if unknown
	// Shortest and Longest are the range of √(u²+v²) of the usable samples, in
	// wavelengths; zero if there are none.
	Shortest, Longest float64
}

// Summarise reads a whole file, holding only a block per core in memory. It
// succeeds on files that have several fields or nothing usable.
func Summarise(ctx context.Context, path string, options Options, progress sky.Progress) (*Summary, error) {
	reader, format, err := Open(ctx, path, options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	defer reader.Close()
	layout := reader.Layout()
	parts, err := summariseSpans(ctx, reader, progress)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	summary := &Summary{Format: format, Header: layout.Header, Contents: make([]FieldSummary, len(layout.Fields))}
	for i, span := range layout.Spans {
		summary.Contents[span.Field].Field = layout.Fields[span.Field]
		summary.Contents[span.Field].add(&parts[i])
	}
	summary.Contents = slices.DeleteFunc(summary.Contents, func(f FieldSummary) bool { return f.Rows == 0 })
	for _, setup := range layout.Setups {
		for _, product := range setup.Products {
			if !slices.Contains(summary.Products, product) {
				summary.Products = append(summary.Products, product)
			}
		}
	}
	return summary, nil
}

func summariseSpans(ctx context.Context, reader Reader, progress sky.Progress) ([]FieldSummary, error) {
	layout := reader.Layout()
	cuts, err := Selection{}.cuts(layout)
	if err != nil {
		return nil, err
	}
	type scratch struct {
		Band
		live []bool
	}
	pool := sync.Pool{New: func() any { return new(scratch) }}
	parts := make([]FieldSummary, len(layout.Spans))
	return parts, scan(ctx, reader, layout.Spans, progress, func(s *scanner, i int) error {
		span, buffer := layout.Spans[i], pool.Get().(*scratch)
		defer pool.Put(buffer)
		buffer.Rows, buffer.live = memory.Resized(buffer.Rows, span.Rows), memory.Resized(buffer.live, span.Rows)
		if err := s.Read(span, buffer.Rows); err != nil {
			return err
		}
		part := FieldSummary{Rows: span.Rows}
		part.Start, part.End = timeRange(buffer.Rows)
		for _, cut := range cuts[span.Setup] {
			samples := span.Rows * len(cut.freq)
			buffer.Freq, buffer.Vis, buffer.Weight = cut.freq, memory.Resized(buffer.Vis, samples), memory.Resized(buffer.Weight, samples)
			s.stokesI(&cut, buffer.Rows, buffer.Vis, buffer.Weight, buffer.live, &part.Counts)
			part.measure(&buffer.Band)
		}
		parts[i] = part
		return nil
	})
}

// measure adds a band's weights and baseline lengths.
func (f *FieldSummary) measure(band *Band) {
	for r, row := range band.Rows {
		lowest, highest, sum := math.Inf(1), 0.0, 0.0
		for c, weight := range band.Weight[r*len(band.Freq):][:len(band.Freq)] {
			if sum += float64(weight); weight > 0 {
				lowest, highest = min(lowest, band.Freq[c]), max(highest, band.Freq[c])
			}
		}
		if sum > 0 {
			seconds := math.Hypot(row.U, row.V) / SpeedOfLight
			f.WeightSum += sum
			f.Shortest, f.Longest = leastKnown(f.Shortest, seconds*lowest), max(f.Longest, seconds*highest)
		}
	}
}

func (f *FieldSummary) add(part *FieldSummary) {
	f.Rows += part.Rows
	f.Counts.add(part.Counts)
	f.WeightSum += part.WeightSum
	f.Start, f.End = leastKnown(f.Start, part.Start), max(f.End, part.End)
	f.Shortest, f.Longest = leastKnown(f.Shortest, part.Shortest), max(f.Longest, part.Longest)
}

// leastKnown is min for values where zero means unknown.
func leastKnown(a, b float64) float64 {
	if a == 0 || (b != 0 && b < a) {
		return b
	}
	return a
}

func timeRange(rows []Row) (start, end float64) {
	for i := range rows {
		start, end = leastKnown(start, rows[i].Time), max(end, rows[i].Time)
	}
	return start, end
}
