package uvdata

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/visage/visage/internal/memory"
	"github.com/visage/visage/sky"
)

// ErrNoFrame marks a file whose frequencies cannot be taken to another frame of rest.
var ErrNoFrame = errors.New("its frequencies cannot be converted")

// dopplerReader takes frequencies to another frame of rest. A channel has the
// frequency there that it had in the first row. As the Earth's motion changes,
// it takes each row's sample from whichever of the file's channels is nearest.
type dopplerReader struct {
	Reader
	layout     Layout
	frame      string
	site       [3]float64
	directions []r3.Vec  // of each field
	reference  []float64 // of each window: the factor on its frequencies
}

func newDopplerReader(reader Reader, s Selection) (Reader, error) {
	old := reader.Layout()
	if !slices.ContainsFunc(old.Windows, func(w Window) bool { return frameOf(w) != s.Frame }) {
		return reader, nil
	}
	fields, err := s.pickFields(old)
	if err != nil {
		return nil, err
	}
	r := &dopplerReader{Reader: reader, layout: *old, frame: s.Frame, site: old.Site(), directions: make([]r3.Vec, len(old.Fields))}
	refuse := func(cause string) error {
		return fmt.Errorf("%w to %s, as %s; leave out --spectral-frame", ErrNoFrame, s.Frame, cause)
	}
	j2000, _ := sky.NamedFrame("J2000")
	for _, f := range fields {
		centre := old.Fields[f].Centre
		converted, err := centre.In(j2000)
		if r.directions[f] = converted.Vector(); err != nil || centre.RA == 0 && centre.Dec == 0 {
			return nil, refuse("its field has no known position")
		}
	}
	span := old.Spans[slices.IndexFunc(old.Spans, func(span Span) bool { return span.Field == fields[0] })]
	rows := make([]Row, span.Rows)
	if err := reader.NewBlock().Read(span, rows); err != nil {
		return nil, err
	}
	start, _ := timeRange(rows)
	if start == 0 || r.site == [3]float64{} {
		return nil, refuse("it lacks times or the stations' positions")
	}
	r.layout.Windows = slices.Clone(old.Windows)
	for w, window := range old.Windows {
		factor := r.factor(frameOf(window), span.Field, start)
		if r.reference = append(r.reference, factor); math.IsNaN(factor) {
			return nil, refuse(fmt.Sprintf("visage does not know how that moves against %s", frameOf(window)))
		}
		window.Freq, window.ChannelWidth, window.Frame = slices.Clone(window.Freq), factor*window.ChannelWidth, s.Frame
		for c := range window.Freq {
			window.Freq[c] *= factor
		}
		r.layout.Windows[w] = window
	}
	r.layout.Notes = append(slices.Clone(old.Notes), "took the frequencies to the frame "+s.Frame)
	return r, nil
}

func frameOf(w Window) string { return cmp.Or(w.Frame, sky.Topocentric) }

// factor takes a frequency from a frame to the reader's. It is NaN if either is not known.
func (r *dopplerReader) factor(from string, field int, mjd float64) float64 {
	observer, known := sky.FrameVelocity(from, mjd, r.site)
	rest, alsoKnown := sky.FrameVelocity(r.frame, mjd, r.site)
	if !known || !alsoKnown {
		return math.NaN()
	}
	approach := r3.Dot(r3.Sub(observer, rest), r.directions[field]) / SpeedOfLight
	return math.Sqrt((1 - approach) / (1 + approach))
}

func (r *dopplerReader) Layout() *Layout { return &r.layout }

func (r *dopplerReader) NewBlock() Block { return &dopplerBlock{Block: r.Reader.NewBlock(), reader: r} }

type dopplerBlock struct {
	Block
	reader  *dopplerReader
	windows []int     // of the span's setup
	drifts  []float64 // of each row: the share by which a line has moved up in the file's frequencies
	wider   []int     // the channels that the rows need between them
	vis     []complex64
	weight  []float32
}

// Read scales uvw too, so that they keep their lengths in wavelengths.
func (b *dopplerBlock) Read(span Span, rows []Row) error {
	if err := b.Block.Read(span, rows); err != nil {
		return err
	}
	b.windows, b.drifts = b.reader.layout.Setups[span.Setup].Windows, b.drifts[:0]
	from, reference := frameOf(b.reader.Reader.Layout().Windows[b.windows[0]]), b.reader.reference[b.windows[0]]
	time, factor := 0.0, reference
	for r := range rows {
		row := &rows[r]
		if row.Time != time && row.Time > 0 {
			time, factor = row.Time, b.reader.factor(from, span.Field, row.Time)
		}
		row.U, row.V, row.W, b.drifts = row.U/factor, row.V/factor, row.W/factor, append(b.drifts, reference/factor-1)
	}
	return nil
}

// Samples flags what has drifted out of the window.
func (b *dopplerBlock) Samples(window, product int, channels []int, vis []complex64, weight []float32) {
	freq := b.reader.layout.Windows[b.windows[window]].Freq
	last := len(freq) - 1
	perHertz := float64(last) / (freq[last] - freq[0])
	source := func(channel int, drift float64) int { return channel + int(math.Round(freq[channel]*drift*perHertz)) }
	reach := 0
	if most := max(slices.Max(b.drifts), -slices.Min(b.drifts)) * max(freq[0], freq[last]) * math.Abs(perHertz); most >= 0.5 {
		reach = int(min(most+1, float64(last)))
	}
	if reach == 0 {
		b.Block.Samples(window, product, channels, vis, weight)
		return
	}
	first := max(0, channels[0]-reach)
	for b.wider = b.wider[:0]; first+len(b.wider) <= min(last, channels[len(channels)-1]+reach); {
		b.wider = append(b.wider, first+len(b.wider))
	}
	width := len(b.wider)
	b.vis, b.weight = memory.Resized(b.vis, len(b.drifts)*width), memory.Resized(b.weight, len(b.drifts)*width)
	b.Block.Samples(window, product, b.wider, b.vis, b.weight)
	for r, drift := range b.drifts {
		for c, channel := range channels {
			i, k := r*len(channels)+c, source(channel, drift)-first
			if vis[i], weight[i] = 0, 0; k >= 0 && k < width {
				vis[i], weight[i] = b.vis[r*width+k], b.weight[r*width+k]
			}
		}
	}
}
