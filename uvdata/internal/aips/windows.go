package aips

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/visage/visage/uvdata"
)

// readWindows returns the windows of the frequency setup with the given FREQSEL,
// and which of them are stored as their conjugates.
func (r *reader) readWindows(id int) ([]uvdata.Window, []bool, error) {
	offsets, steps, lower, err := r.frequencySetup(id)
	if err != nil {
		return nil, nil, err
	}
	conjugated := make([]bool, len(steps))
	if r.dialect.Correlator {
		signRecordedSteps(steps, lower, conjugated)
	} else {
		r.signSteps(steps, lower)
	}
	windows := make([]uvdata.Window, len(offsets))
	for w := range windows {
		axis := r.array.freq.Axis
		axis.Value, axis.Step = axis.Value+offsets[w], steps[w]
		freq := make([]float64, r.array.freq.length)
		for c := range freq {
			if freq[c] = axis.At(c); !(freq[c] > 0) || math.IsInf(freq[c], 0) {
				return nil, nil, fmt.Errorf("%w: channel %d of window %d has a frequency of %g Hz", ErrMalformed, c, w, freq[c])
			}
		}
		// VELREF names the frame of the velocity labels, which AIPS does not apply to the frequencies.
		windows[w] = uvdata.Window{
			Freq: freq, ChannelWidth: math.Abs(axis.Step),
			Frame: cmp.Or(strings.ToUpper(r.header.Text("SPECSYS")), "TOPOCENT"), RestFrequency: max(0, r.header.RestFrequency()),
		}
	}
	return windows, conjugated, nil
}

// frequencySetup returns each IF's offset from the FREQ axis and its channel
// width, in Hz, and whether it is a lower sideband.
func (r *reader) frequencySetup(id int) (offsets, steps []float64, lower []bool, err error) {
	count, step := r.array.windows.length, r.array.freq.Step
	t, ok := r.latest(r.dialect.Frequencies)
	if !ok || len(t.rows) == 0 {
		if count > 1 {
			return nil, nil, nil, fmt.Errorf("%w: it has %d IFs but no %s table with their frequencies; it may be cut short",
				ErrMalformed, count, r.dialect.Frequencies)
		}
		return []float64{0}, []float64{step}, []bool{false}, nil
	}
	i := slices.IndexFunc(t.rows, func(row []byte) bool { return t.column("FRQSEL", "FREQID").Float(row, 0, 1) == float64(id) })
	if len(t.rows) == 1 && id <= 1 {
		i = 0
	}
	offset := t.column("IF FREQ", "BANDFREQ")
	if i < 0 || offset.Len() < count {
		return nil, nil, nil, fmt.Errorf("%w: its %s table lacks the %d IFs of frequency setup %d", ErrMalformed, r.dialect.Frequencies, count, id)
	}
	for w := range count {
		width := cmp.Or(t.column("CH WIDTH", "CH_WIDTH").Float(t.rows[i], w, 0), step)
		if math.Abs(math.Abs(width/step)-1) < 1e-6 { // the table holds only float32
			width = math.Copysign(step, width)
		}
		offsets, steps = append(offsets, offset.Float(t.rows[i], w, 0)), append(steps, width)
		lower = append(lower, t.Column("SIDEBAND").Float(t.rows[i], w, 1) < 0)
	}
	return offsets, steps, lower, nil
}

// signSteps settles which way the channels of each IF run. The sign of the width
// decides, as in casacore and pyuvdata: CASA writes SIDEBAND as observed, whatever
// the order of the channels. Only a falling FREQ axis shows that a writer left the
// widths unsigned; the sidebands then decide, if they agree with it on the first IF.
func (r *reader) signSteps(steps []float64, lower []bool) {
	unsigned := r.array.freq.Step < 0 && slices.Min(steps) > 0
	for w := range steps {
		if unsigned && (lower[w] || !lower[0]) {
			steps[w] = -steps[w]
		}
		if lower[w] && steps[w] > 0 && r.array.freq.length > 1 {
			r.note("some IFs are marked as lower sidebands, but their channels are read as rising in frequency, as CH WIDTH says")
		}
	}
}

// signRecordedSteps is signSteps for FITS-IDI, whose samples are the conjugates
// of AIPS's. A lower sideband of positive width is stored as it was recorded: its
// channels fall from the band's edge, and the mixing has conjugated it once more.
func signRecordedSteps(steps []float64, lower, conjugated []bool) {
	for w := range steps {
		if conjugated[w] = !lower[w] || steps[w] < 0; !conjugated[w] {
			steps[w] = -steps[w]
		}
	}
}
