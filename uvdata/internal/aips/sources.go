package aips

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

type source struct {
	field int // index into Header.Fields
	// offsets are in Hz, for each IF, by frequency setup. Those under 0 serve any other.
	offsets map[int][]float64
}

func (s source) offsetsFor(setup int) []float64 {
	if offsets, ok := s.offsets[setup]; ok {
		return offsets
	}
	return s.offsets[0]
}

// readSources fills in the header's fields, and returns the sources by their IDs.
func (r *reader) readSources(labels []label) (map[int]source, error) {
	sources := map[int]source{}
	// FITS-IDI lists a source once for each frequency setup.
	add := func(field uvdata.Field, setup int, offsets []float64) {
		if _, known := sources[field.ID]; !known {
			sources[field.ID] = source{len(r.layout.Fields), map[int][]float64{0: offsets}}
			r.layout.Fields = append(r.layout.Fields, field)
		}
		sources[field.ID].offsets[setup] = offsets
	}
	centre, labelled := r.headerCentre(), r.segments[0].parameters.source != nil
	if t, ok := r.latest(r.dialect.Sources); ok && (labelled || r.dialect.Correlator) {
		for i, row := range t.rows {
			add(t.source(i, centre.Frame, centre.Equinox), int(t.Column("FREQID").Float(row, 0, 0)), t.frequencyOffsets(row, r.array.windows.length))
		}
	} else if name := r.header.Text("OBJECT"); !r.dialect.Correlator && (name != "MULTI" || !labelled) {
		// The header describes a lone source; "MULTI" is AIPS's name for any other case.
		add(uvdata.Field{ID: labels[0].source, Name: name, Centre: centre}, 0, nil)
	}
	for _, label := range labels {
		source, ok := sources[label.source]
		if !ok {
			return nil, fmt.Errorf("%w: no %s table gives the position of source %d; the file may be cut short",
				ErrMalformed, r.dialect.Sources, label.source)
		}
		if dec := r.layout.Fields[source.field].Centre.Dec; math.Abs(float64(dec)) > math.Pi/2+1e-9 {
			return nil, fmt.Errorf("%w: source %d has a declination beyond the pole", ErrMalformed, label.source)
		}
	}
	return sources, nil
}

// headerCentre returns the phase centre: that of the axes, or failing them the pointing.
func (r *reader) headerCentre() sky.Direction {
	if ra, dec := r.array.ra.Value, r.array.dec.Value; ra != 0 || dec != 0 {
		return r.header.Direction(ra, dec)
	}
	return r.header.Direction(r.header.Float("OBSRA", 0), r.header.Float("OBSDEC", 0))
}

// source returns the field in row i of a source table. The frame and equinox are the header's.
func (t table) source(i int, frame string, equinox float64) uvdata.Field {
	row := t.rows[i]
	named, _ := strconv.ParseFloat(strings.Trim(t.Column("EQUINOX").Text(row), "JB"), 64) // "J2000" or "1950.0B"
	if own := cmp.Or(named, t.Column("EPOCH").Float(row, 0, 0)); own > 0 && own < 1e4 && (own != equinox || frame == "ICRS" && named > 0) {
		frame, equinox = "", own
	}
	return uvdata.Field{
		ID: int(t.column("ID. NO.", "SOURCE_ID", "ID_NO.").Float(row, 0, float64(i+1))), Name: t.Column("SOURCE").Text(row),
		Centre: fits.NewDirection(t.Column("RAEPO").Float(row, 0, 0), t.Column("DECEPO").Float(row, 0, 0), frame, equinox),
	}
}

func (t table) frequencyOffsets(row []byte, windows int) []float64 {
	if t.Column("FREQOFF").Len() < windows {
		return nil
	}
	offsets := make([]float64, windows)
	for w := range offsets {
		offsets[w] = t.Column("FREQOFF").Float(row, w, 0)
	}
	return offsets
}
