package uvdata

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/internal/robust"
	"github.com/visage/visage/sky"
)

// Averaging says how much of each baseline to merge into one sample. Zero merges nothing.
type Averaging struct {
	Time     time.Duration
	Channels int
	// Scans also ends an interval at a pause between scans: one of over five
	// usual steps, and over a tenth of Time.
	Scans bool
}

// Intervals cuts sorted times, as modified Julian dates, into those that are
// merged. It returns the first index of each interval, and the end of the last.
// Each starts at one of the times, so that none is spent in a gap.
func (a Averaging) Intervals(times []float64) []int {
	length, pause := a.Time.Seconds()/sky.SecondsPerDay, math.Inf(1)
	if a.Scans {
		var steps []float32
		for i := 1; i < len(times); i++ {
			if step := times[i] - times[i-1]; step > 0 {
				steps = append(steps, float32(step))
			}
		}
		pause = max(5*float64(robust.Median(steps)), length/10)
	}
	length -= min(length/100, timeSlack) // stored times are rounded
	var edges []int
	for i, t := range times {
		if i == 0 || !(t-times[edges[len(edges)-1]] < length) || t-times[i-1] > pause {
			edges = append(edges, i)
		}
	}
	return append(edges, len(times))
}

// Average returns a new set of weighted means, each with the sum of its
// samples' weights. It never merges across a gap in the selected channels, nor
// two windows or inputs. The set's counts are of its new samples.
func (s *Set) Average(a Averaging) (*Set, error) {
	out := &Set{Header: s.Header, Field: s.Field, Bands: make([]Band, len(s.Bands))}
	out.Windows = nil
	for first := 0; first < len(s.Bands); {
		end := first + 1
		for end < len(s.Bands) && s.Bands[end].SharesRows(&s.Bands[first]) {
			end++
		}
		bins, err := binRows(s.Bands[first:end], a)
		if err != nil {
			return nil, fmt.Errorf("cannot average in time: %w", err)
		}
		for b := first; b < end; b++ {
			band, window := &s.Bands[b], s.Window(&s.Bands[b])
			edges := channelEdges(band.Freq, window.ChannelWidth, a.Channels)
			out.Bands[b] = bins.average(band, edges)
			window.Freq, window.ChannelWidth = out.Bands[b].Freq, window.ChannelWidth*float64(edges[1])
			out.Bands[b].Window, out.Bands[b].Pointing, out.Windows = b, band.Pointing, append(out.Windows, window)
			for _, weight := range out.Bands[b].Weight {
				if weight > 0 {
					out.Counts.Usable++
				}
			}
		}
		first = end
	}
	return out, nil
}

// Reach returns how far from the phase centre a source of the set keeps 99% of
// its amplitude on every baseline, once averaged.
func (s *Set) Reach(a Averaging) sky.Angle {
	const (
		earthRate = 7.292e-5 // radians a second
		sweep     = 0.49     // radians of phase that cost 1%
	)
	travel := 0.0 // in wavelengths, within one new sample
	for _, band := range s.Bands {
		longest, width := 0.0, 0.0
		for _, row := range band.Rows {
			longest = max(longest, row.U*row.U+row.V*row.V+row.W*row.W)
		}
		if merged := min(a.Channels, len(band.Freq)); merged > 1 {
			width = float64(merged) * s.Window(&band).ChannelWidth
		}
		travel = max(travel, math.Sqrt(longest)/SpeedOfLight*math.Hypot(width, slices.Max(band.Freq)*earthRate*a.Time.Seconds()))
	}
	return sky.Angle(min(math.Pi/2, sweep/(2*math.Pi*travel)))
}

// channelEdges returns the first channel of each group, and the end of the last.
func channelEdges(freq []float64, width float64, most int) []int {
	edges := []int{0}
	for c := 1; c < len(freq); c++ {
		if c-edges[len(edges)-1] >= most || width > 0 && math.Abs(freq[c]-freq[c-1]) > 1.5*width {
			edges = append(edges, c)
		}
	}
	return append(edges, len(freq))
}

// rowBins holds the new rows, and for each the old rows that it merges.
type rowBins struct {
	rows    []Row
	members [][]int32
}

// binRows groups the rows that some bands share. All baselines have the same intervals.
func binRows(bands []Band, a Averaging) (rowBins, error) {
	old := bands[0].Rows
	order := make([]int32, len(old))
	for r := range order {
		order[r] = int32(r)
	}
	if a.Time <= 0 {
		return rowBins{old, slices.Collect(slices.Chunk(order, 1))}, nil
	}
	slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(old[a].Time, old[b].Time) })
	if len(old) > 0 && !(old[order[0]].Time > 0) {
		return rowBins{}, errNoTimes
	}
	times := make([]float64, len(order))
	for i, r := range order {
		times[i] = old[r].Time
	}
	var bins rowBins
	edges := a.Intervals(times)
	for k, end := range edges[1:] {
		if err := bins.add(bands, order[edges[k]:end], (times[edges[k]]+times[end-1])/2); err != nil {
			return rowBins{}, err
		}
	}
	return bins, nil
}

// add makes a row of each baseline among the old rows of one interval, which are in order of time.
func (bins *rowBins) add(bands []Band, interval []int32, middle float64) error {
	old := bands[0].Rows
	baseline := func(r int32) int64 {
		return int64(min(old[r].Station1, old[r].Station2))<<32 | int64(max(old[r].Station1, old[r].Station2))
	}
	slices.SortStableFunc(interval, func(a, b int32) int { return cmp.Compare(baseline(a), baseline(b)) })
	for len(interval) > 0 {
		first, count := old[interval[0]], 1
		for ; count < len(interval) && baseline(interval[count]) == baseline(interval[0]); count++ {
			a, b := &old[interval[count-1]], &old[interval[count]]
			if a.Time == b.Time && math.Abs(math.Hypot(a.U, a.V)/math.Hypot(b.U, b.V)-1) > 1e-3 {
				return errors.New("its rows do not tell their baselines apart")
			}
		}
		mean, sum := Row{Time: middle, Station1: first.Station1, Station2: first.Station2}, 0.0
		for _, r := range interval[:count] {
			weight := math.SmallestNonzeroFloat32 // so that a row with no samples has a place too
			for _, band := range bands {
				for _, w := range band.Weight[int(r)*len(band.Freq):][:len(band.Freq)] {
					weight += float64(w)
				}
			}
			if sum += weight; old[r].Station1 != first.Station1 {
				weight = -weight
			}
			mean.U, mean.V, mean.W = mean.U+weight*old[r].U, mean.V+weight*old[r].V, mean.W+weight*old[r].W
		}
		mean.U, mean.V, mean.W = mean.U/sum, mean.V/sum, mean.W/sum
		bins.rows, bins.members, interval = append(bins.rows, mean), append(bins.members, interval[:count]), interval[count:]
	}
	return nil
}

func (bins *rowBins) average(band *Band, edges []int) Band {
	width := len(edges) - 1
	out := Band{Rows: bins.rows, Vis: make([]complex64, len(bins.rows)*width), Weight: make([]float32, len(bins.rows)*width)}
	for c := range width {
		out.Freq = append(out.Freq, stat.Mean(band.Freq[edges[c]:edges[c+1]], nil))
	}
	parallel.Chunks(len(bins.rows), 256, func(_, lo, hi int) {
		for i := lo * width; i < hi*width; i++ {
			var re, im, sum float64
			for _, r := range bins.members[i/width] {
				sign := 1.0
				if band.Rows[r].Station1 != bins.rows[i/width].Station1 { // stored the other way round
					sign = -1
				}
				start := int(r) * len(band.Freq)
				for k := start + edges[i%width]; k < start+edges[i%width+1]; k++ {
					w := float64(band.Weight[k])
					re, im, sum = re+w*float64(real(band.Vis[k])), im+sign*w*float64(imag(band.Vis[k])), sum+w
				}
			}
			if sum > 0 {
				out.Vis[i], out.Weight[i] = complex(float32(re/sum), float32(im/sum)), float32(sum)
			}
		}
	})
	return out
}
