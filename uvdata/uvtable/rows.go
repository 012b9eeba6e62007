package uvtable

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/visage/visage/uvdata"
)

// record is one row. A sample in polar form keeps its amplitude and its phase as
// written, since the phase's unit may be known only at the end.
type record struct {
	uvdata.Row
	vis    [2]complex64
	weight [2]float32
}

// kind is what the rows of a span share.
type kind struct {
	field     string
	frequency float64 // in Hz
}

// batch holds rows of one kind.
type batch struct {
	kind
	records []record
}

// part is the rows of one chunk. Its stations and line numbers are its own.
type part struct {
	*schema
	text     []byte
	lines    int
	batches  []batch
	places   map[kind]int // indices into batches
	stations labels
	fields   labels
	// point and comma are the first lines with each decimal mark, or 0.
	point, comma int
	widestPhase  float64
	err          error // in the last line that was read

	cells [][]byte
}

// labels numbers names in the order in which they are met.
type labels struct {
	names   []string
	numbers map[string]int32
}

func (l *labels) number(name []byte) int32 {
	number, known := l.numbers[string(name)]
	if !known {
		if l.numbers == nil {
			l.numbers = map[string]int32{}
		}
		number, l.names = int32(len(l.names)), append(l.names, string(name))
		l.numbers[l.names[number]] = number
	}
	return number
}

func (p *part) parse() {
	p.places = map[kind]int{}
	for text := p.text; len(text) > 0 && p.err == nil; {
		var line []byte
		line, text = cutLine(text)
		p.lines++
		switch rest := content(line); {
		case len(rest) == 0:
		case isComment(rest):
			p.err = p.checkComment(line)
		default:
			// A rule may stand under the header, and joined files repeat it.
			if p.parseRow(line); p.err != nil && (len(bytes.Trim(rest, separators+"-=_+:`")) == 0 || p.sameHeader(string(line))) {
				p.err = nil
			}
		}
	}
}

// checkComment refuses a comment that starts another table, as when two files were joined.
func (p *part) checkComment(raw []byte) error {
	if len(raw) > maxHeadWidth {
		return nil
	}
	line := printable(string(raw))
	for name, fact := range parseFacts(line) {
		if own, stated := p.facts[name]; stated && own != fact {
			return fmt.Errorf("gives another %s than the top of the file; keep each table in a file of its own, and give them all as inputs", name)
		}
	}
	alike := func(a, b name) bool { return a.role == b.role && a.hand == b.hand && a.unit == b.unit }
	if !p.sameHeader(line) && isHeader(line) && slices.ContainsFunc(readings(line, p.separator), func(names []name) bool {
		return len(names) == len(p.names) && !slices.EqualFunc(names, p.names, alike)
	}) {
		return fmt.Errorf("names the columns anew (%q); keep each table in a file of its own, and give them all as inputs", shorten(line))
	}
	return nil
}

func shorten(text string) string {
	const most = 60
	if len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "…"
	}
	return text
}

// number returns the scaled value of a column in the current row, or 0 if there is no such column.
func (p *part) number(c *column) float64 {
	if c == nil {
		return 0
	}
	cell := p.cells[c.index]
	value, ok := parseNumber(cell)
	switch {
	case !ok:
		p.fail("has %q in column %q, which is not a number", shorten(string(cell)), c.text)
	case p.comma == 0 && bytes.IndexByte(cell, ',') >= 0:
		p.comma = p.lines
	case p.point == 0 && bytes.IndexByte(cell, '.') >= 0:
		p.point = p.lines
	}
	if c.role == phase {
		return value
	}
	return value * c.scale
}

func (p *part) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
}

func (p *part) fits() bool { return len(p.cells) >= len(p.names) && filled(p.cells) <= len(p.names) }

func (p *part) parseRow(line []byte) {
	if p.cells = split(p.cells[:0], line, p.separator); !p.fits() && p.separator == '\t' {
		p.cells = split(p.cells[:0], line, ' ')
	}
	if !p.fits() {
		p.fail("has %d of %d columns; mend it, or copy the file again if it is cut short", filled(p.cells), len(p.names))
		return
	}
	r, k := p.parseCoordinates()
	usable := !p.isFlagged()
	for h := range p.hands {
		hand := &p.hands[h]
		if hand[phase] == nil {
			r.vis[h] = complex(float32(p.number(hand[realPart])), float32(p.number(hand[imaginaryPart])))
		} else if r.vis[h] = complex(float32(p.number(hand[amplitude])), float32(p.number(hand[phase]))); usable {
			if angle := math.Abs(float64(imag(r.vis[h]))); angle > p.widestPhase && !math.IsInf(angle, 0) {
				p.widestPhase = angle
			}
		}
		switch {
		case !usable:
		case hand[weight] != nil:
			r.weight[h] = float32(p.number(hand[weight]))
		case hand[sigma] != nil:
			if deviation := p.number(hand[sigma]); !(deviation <= 0) {
				r.weight[h] = float32(1 / (deviation * deviation))
			}
		default:
			r.weight[h] = 1
		}
	}
	if p.err != nil {
		return
	}
	r.Station1, r.Station2 = p.station(p.shared[firstStation], 0), p.station(p.shared[secondStation], 1)
	p.add(k, &r)
}

// unnamed stand in for the stations of a row that names none.
var unnamed = [2]string{"unknown1", "unknown2"}

func (p *part) station(c *column, end int) int32 {
	if c == nil || len(p.cells[c.index]) == 0 {
		return p.stations.number([]byte(unnamed[end]))
	}
	return p.stations.number(p.cells[c.index])
}

func (p *part) parseCoordinates() (r record, k kind) {
	k.frequency = p.frequency
	if own := cmp.Or(p.shared[frequency], p.shared[wavelength]); own != nil {
		if k.frequency = p.number(own); own.role == wavelength {
			k.frequency = uvdata.SpeedOfLight / k.frequency
		}
		if !(k.frequency > 0) || math.IsInf(k.frequency, 0) {
			p.fail("has %q in column %q, which must be above zero", shorten(string(p.cells[own.index])), own.text)
		}
	}
	if c := p.shared[field]; c != nil {
		number := p.fields.number(p.cells[c.index])
		k.field = p.fields.names[number]
	}
	for i, coordinate := range [...]*float64{&r.U, &r.V, &r.W} {
		if *coordinate = p.number(p.shared[uCoordinate+role(i)]); p.inWavelengths[i] {
			*coordinate *= uvdata.SpeedOfLight / k.frequency
		}
	}
	const latest = 1e6 // as a modified Julian date
	if c := p.shared[moment]; c != nil {
		if time := p.epoch + p.number(c); time > 0 && time < latest {
			r.Time = time
		}
	}
	return r, k
}

// isFlagged reports whether the current row is flagged, or is of a product that is no part of Stokes I.
func (p *part) isFlagged() bool {
	among := func(c *column, texts ...string) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return strings.EqualFold(text, string(p.cells[c.index])) })
	}
	if c := p.shared[product]; c != nil && !among(c, "I", "RR", "LL", "XX", "YY") {
		if !among(c, "Q", "U", "V", "RL", "LR", "XY", "YX") {
			p.fail("has %q in column %q; name the products like I, RR or XY", shorten(string(p.cells[c.index])), c.text)
		}
		return true
	}
	c := p.shared[flagged]
	return c != nil && !among(c, "", "false", "f", "no", "n") && (among(c, "true", "t", "yes", "y") || p.number(c) != 0)
}

func (p *part) add(k kind, r *record) {
	place := len(p.batches) - 1
	if place < 0 || p.batches[place].kind != k {
		var known bool
		if place, known = p.places[k]; !known {
			place, p.batches = len(p.batches), append(p.batches, batch{kind: k})
			p.places[k] = place
		}
	}
	p.batches[place].records = append(p.batches[place].records, *r)
}
