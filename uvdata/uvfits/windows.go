package uvfits

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/visage/visage/uvdata"
)

// readWindows returns the windows of the frequency setup with the given FREQSEL.
func (r *reader) readWindows(id int) ([]uvdata.Window, error) {
	offsets, steps, err := r.frequencySetup(id)
	if err != nil {
		return nil, err
	}
	windows := make([]uvdata.Window, len(offsets))
	for w := range windows {
		axis := r.array.freq.Axis
		axis.Value, axis.Step = axis.Value+offsets[w], steps[w]
		freq := make([]float64, r.array.freq.length)
		for c := range freq {
			if freq[c] = axis.At(c); !(freq[c] > 0) || math.IsInf(freq[c], 0) {
				return nil, fmt.Errorf("%w: channel %d of window %d has a frequency of %g Hz", ErrMalformed, c, w, freq[c])
			}
		}
		// VELREF names the frame of the velocity labels, which AIPS does not apply to the frequencies.
		windows[w] = uvdata.Window{
			Freq: freq, ChannelWidth: math.Abs(axis.Step),
			Frame: cmp.Or(strings.ToUpper(r.primary.Text("SPECSYS")), "TOPOCENT"), RestFrequency: max(0, r.primary.RestFrequency()),
		}
	}
	return windows, nil
}

// frequencySetup returns each IF's offset from the FREQ axis and its step
// between channels, in Hz.
func (r *reader) frequencySetup(id int) (offsets, steps []float64, err error) {
	count, step := r.array.windows.length, r.array.freq.Step
	t, ok := r.latest("AIPS FQ")
	if !ok || len(t.rows) == 0 {
		if count > 1 {
			return nil, nil, fmt.Errorf("%w: it has %d IFs but no AIPS FQ table with their frequencies; it may be cut short", ErrMalformed, count)
		}
		return []float64{0}, []float64{step}, nil
	}
	i := slices.IndexFunc(t.rows, func(row []byte) bool { return t.Column("FRQSEL").Float(row, 0, 1) == float64(id) })
	if len(t.rows) == 1 && id <= 1 {
		i = 0
	}
	if i < 0 || t.Column("IF FREQ").Len() < count {
		return nil, nil, fmt.Errorf("%w: its AIPS FQ table lacks the %d IFs of frequency setup %d", ErrMalformed, count, id)
	}
	var lower []bool
	for w := range count {
		width := cmp.Or(t.Column("CH WIDTH").Float(t.rows[i], w, 0), step)
		if math.Abs(math.Abs(width/step)-1) < 1e-6 { // the table holds only float32
			width = math.Copysign(step, width)
		}
		offsets, steps = append(offsets, t.Column("IF FREQ").Float(t.rows[i], w, 0)), append(steps, width)
		lower = append(lower, t.Column("SIDEBAND").Float(t.rows[i], w, 1) < 0)
	}
	signSteps(steps, lower, step < 0)
	return offsets, steps, nil
}

// signSteps settles which way the channels of each IF run. Some writers sign
// the widths; others leave that to the sidebands, or to the FREQ axis alone.
// That axis describes the first IF, so sidebands that contradict it only record
// how the data were observed.
func signSteps(steps []float64, lower []bool, axisFalls bool) {
	if slices.Min(steps) < 0 {
		return
	}
	for w := range steps {
		falls := axisFalls
		if lower[0] == axisFalls {
			falls = lower[w]
		}
		if falls {
			steps[w] = -steps[w]
		}
	}
}
