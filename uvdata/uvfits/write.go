package uvfits

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
	"github.com/visage/visage/uvdata/internal/aips"
)

var writtenParameters = []string{"UU", "VV", "WW", "BASELINE", "DATE", "DATE"}

// ladder is a run of evenly spaced channels in a band, which makes one IF.
type ladder struct {
	*uvdata.Band
	first, count int
	step         float64 // in Hz
}

type writer struct {
	*fits.Writer
	set      *uvdata.Set
	ladders  []ladder
	channels int     // of the longest ladder
	midnight float64 // before the first row, as a modified Julian date
}

// Write writes a set as UVFITS with one product, Stokes I, and lines of history.
//
// Each band becomes an IF, or several if its channels are unevenly spaced.
// Since every row must have every IF, all of one length, the gaps are filled
// with samples of zero weight.
func Write(out io.Writer, set *uvdata.Set, history ...string) error {
	if len(set.Stations) >= aips.WideBase {
		return fmt.Errorf("UVFITS holds at most %d stations, not %d", aips.WideBase-1, len(set.Stations))
	}
	w := writer{set: set, midnight: math.Floor(set.Start())}
	var owners []*uvdata.Band // of each distinct slice of rows
	rows := 0
	for b := range set.Bands {
		band := &set.Bands[b]
		if !slices.ContainsFunc(owners, band.SharesRows) {
			owners, rows = append(owners, band), rows+len(band.Rows)
		}
		w.addLadders(band)
	}
	if rows == 0 || w.channels == 0 || len(set.Stations) == 0 {
		return errors.New("there are no visibilities or no stations to write")
	}
	var err error
	cards := append(w.cards(rows), fits.History(history...)...)
	if w.Writer, err = fits.NewWriter(out, []int{0, 3, 1, w.channels, len(w.ladders), 1, 1}, cards); err != nil {
		return err
	}
	for _, owner := range owners {
		if err := w.writeRows(owner); err != nil {
			return err
		}
	}
	return cmp.Or(w.EndData(), w.writeFrequencies(), w.writeStations())
}

func (w *writer) addLadders(band *uvdata.Band) {
	for first := 0; first < len(band.Freq); {
		freq := band.Freq[first:]
		next := ladder{band, first, 1, cmp.Or(w.set.Window(band).ChannelWidth, 1)}
		if len(freq) > 1 {
			next.step = freq[1] - freq[0]
		}
		for next.count < len(freq) && math.Abs(freq[0]+float64(next.count)*next.step-freq[next.count]) < 1e-9*freq[0] {
			next.count++
		}
		w.ladders, w.channels, first = append(w.ladders, next), max(w.channels, next.count), first+next.count
	}
}

func (l *ladder) frequency() float64 { return l.Freq[l.first] }

func (w *writer) cards(rows int) []fits.Card {
	meta := w.set.ImageMeta()
	ra, dec := fits.RightAscension(meta.Centre), meta.Centre.Dec.In(sky.Degree)
	cards := keywords("GROUPS", true, "PCOUNT", len(writtenParameters), "GCOUNT", rows, "EXTEND", true)
	for i, name := range writtenParameters {
		zero := 0.0
		if i == slices.Index(writtenParameters, "DATE") {
			zero = w.midnight + sky.JulianDateOfMJDZero
		}
		cards = append(cards, keywords(fits.Indexed("PTYPE", i+1), name, fits.Indexed("PSCAL", i+1), 1.0, fits.Indexed("PZERO", i+1), zero)...)
	}
	frame := fits.FrameCards(meta.Centre)
	return slices.Concat(cards, frame,
		fits.AxisCards(2,
			fits.Axis{Type: "COMPLEX", Value: 1, Step: 1}, fits.Axis{Type: "STOKES", Value: float64(uvdata.StokesI), Step: 1},
			fits.Axis{Type: "FREQ", Value: w.ladders[0].frequency(), Step: w.ladders[0].step}, fits.Axis{Type: "IF", Value: 1, Step: 1},
			fits.Axis{Type: "RA", Value: ra, Step: 1}, fits.Axis{Type: "DEC", Value: dec, Step: 1}),
		keywords("EPOCH", frame[1].Value, // what older readers know EQUINOX as
			"OBJECT", meta.Object, "TELESCOP", meta.Telescope, "INSTRUME", meta.Telescope, "DATE-OBS", w.date(),
			"BSCALE", 1.0, "BZERO", 0.0, "BUNIT", "JY", "OBSRA", ra, "OBSDEC", dec,
			"SPECSYS", cmp.Or(meta.SpectralFrame, "TOPOCENT"), "RESTFREQ", meta.RestFrequency, "ORIGIN", "visage"))
}

func (w *writer) date() string { return fits.FormatDate(w.midnight)[:len("2000-01-01")] }

// keywords makes cards from keys and values in turn.
func keywords(pairs ...any) (cards []fits.Card) {
	for pair := range slices.Chunk(pairs, 2) {
		cards = append(cards, fits.Card{Key: pair[0].(string), Value: pair[1]})
	}
	return cards
}

// writeRows writes the owner's rows, with the samples of each band that shares them.
func (w *writer) writeRows(owner *uvdata.Band) error {
	size := len(writtenParameters) + 3*w.channels*len(w.ladders)
	blockRows := max(1, uvdata.BlockBytes/4/size)
	buffer := make([]float32, blockRows*size)
	for first := 0; first < len(owner.Rows); first += blockRows {
		rows := owner.Rows[first:min(first+blockRows, len(owner.Rows))]
		for r, row := range rows {
			group, days := buffer[r*size:], row.Time-w.midnight
			group[0], group[1], group[2] = seconds(row.U), seconds(row.V), seconds(row.W)
			group[3], group[4], group[5] = w.baseline(&row), float32(days), float32(days-float64(float32(days)))
			for i, ladder := range w.ladders {
				if ladder.SharesRows(owner) {
					ladder.encode(group[len(writtenParameters)+3*w.channels*i:], first+r)
				}
			}
		}
		if err := w.WriteFloats(buffer[:len(rows)*size]); err != nil {
			return err
		}
	}
	return nil
}

func seconds(metres float64) float32 { return float32(metres / uvdata.SpeedOfLight) }

func (w *writer) baseline(row *uvdata.Row) float32 {
	if len(w.set.Stations) < aips.NarrowBase {
		return float32((row.Station1+1)*aips.NarrowBase + row.Station2 + 1)
	}
	return float32((row.Station1+1)*aips.WideBase + row.Station2 + 1 + aips.WideOffset)
}

func (l *ladder) encode(dst []float32, row int) {
	start := row*len(l.Freq) + l.first
	for c, vis := range l.Vis[start : start+l.count] {
		dst[3*c], dst[3*c+1], dst[3*c+2] = real(vis), imag(vis), l.Weight[start+c]
	}
}
