package region

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/visage/visage/sky"
)

// crtfParser holds the properties that "global" lines have set.
type crtfParser struct {
	*Set
	global map[string]string
}

var (
	crtfShape     = regexp.MustCompile(`^([-+]?)\s*(ann\s+)?([a-z]+)\s*(\[.*)$`)
	crtfProperty  = regexp.MustCompile(`([a-z]+)\s*=\s*(\[[^\[\]]*\]|'[^']*'|"[^"]*"|[^,\s]*)`)
	crtfHasI      = regexp.MustCompile(`\bi\b`)
	crtfSeparator = strings.NewReplacer("[", "", "]", "")
	crtfMarkers   = []string{"symbol", "text", "line", "vector", "point", "polyline"}
)

// readProperties adds those that matter to a mask.
func readProperties(into map[string]string, text string) {
	for _, match := range crtfProperty.FindAllStringSubmatch(text, -1) {
		if slices.Contains([]string{"coord", "corr", "range"}, match[1]) {
			into[match[1]] = clip(strings.Trim(match[2], `'"[] `))
		}
	}
}

// cutBrackets splits text after the bracket that closes its first.
func cutBrackets(text string) (inside, rest string, ok bool) {
	depth := 0
	for i, r := range text {
		switch r {
		case '[':
			depth++
		case ']':
			if depth--; depth == 0 {
				return text[:i], text[i+1:], true
			}
		}
	}
	return "", "", false
}

func (p *crtfParser) parseLine(line string, number int) error {
	if line == "" || line[0] == '#' {
		return nil
	}
	if rest, ok := strings.CutPrefix(line, "global"); ok {
		readProperties(p.global, rest)
		return nil
	}
	match := crtfShape.FindStringSubmatch(line)
	if match == nil {
		return fmt.Errorf("cannot read %q; a CRTF shape is written like circle[[12h30m49s, +12d23m28s], 5arcsec]", clip(line))
	}
	if match[2] != "" || slices.Contains(crtfMarkers, match[3]) {
		p.Ignored++
		return nil
	}
	inside, rest, closed := cutBrackets(match[4])
	if !closed {
		return errors.New("a bracket is not closed; keep each shape on one line")
	}
	properties := maps.Clone(p.global)
	readProperties(properties, rest)
	s := shape{line: number, exclude: match[1] == "-"}
	if corr := properties["corr"]; corr != "" && !crtfHasI.MatchString(corr) {
		p.Ignored++
		return nil
	}
	if properties["range"] != "" {
		return errors.New("masks do not support a spectral range, since the image has one plane; remove range=")
	}
	if name := properties["coord"]; name != "" && name != "image" {
		var known bool
		if s.frame, known = sky.NamedFrame(name); !known {
			return unsupportedFrame(name)
		}
	}
	words := strings.Split(crtfSeparator.Replace(inside), ",")
	for i := range words {
		words[i] = strings.TrimSpace(words[i])
	}
	return p.parseShape(s, match[3], words)
}

func (p *crtfParser) parseShape(s shape, name string, words []string) error {
	v := values{notation: notation{hours: true}, words: words}
	for i := 1; i < len(words); i += 2 {
		if strings.Contains(words[i], ":") {
			return fmt.Errorf("CASA reads the declination %q as hours; write degrees like +12.23.28.0 or +12d23m28s", clip(words[i]))
		}
	}
	switch count := len(words); {
	case name == "circle" && count == 3, name == "annulus" && count == 4:
		s.points, s.sizes = v.points(1), v.rings(count-2, true)
	case name == "ellipse" && count == 5: // its first axis is at the position angle, north through east
		s.points, s.sizes, s.angle = v.points(1), v.rings(1, false), v.angle()+90*sky.Degree
	case name == "rotbox" && count == 5: // and its second
		s.kind, s.points, s.sizes, s.angle = box, v.points(1), halves(v.rings(1, false)), v.angle()
	case name == "centerbox" && count == 4:
		s.kind, s.points, s.sizes = box, v.points(1), halves(v.rings(1, false))
	case name == "box" && count == 4:
		s.kind, s.points = cornerBox, v.points(2)
	case name == "poly" && count >= 6 && count%2 == 0:
		s.kind, s.points = polygon, v.points(count/2)
	case slices.Contains([]string{"circle", "annulus", "ellipse", "rotbox", "centerbox", "box", "poly"}, name):
		return wrongCount(name, count)
	default:
		return unsupportedShape(name)
	}
	s.upright = s.points[0][0].pixels
	return cmp.Or(v.err, p.add(s))
}
