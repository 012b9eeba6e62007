package region

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/visage/visage/sky"
)

// ds9Parser holds what earlier lines have set.
type ds9Parser struct {
	*Set
	frame    sky.Direction
	pixels   bool
	excludes bool // by "global include=0"
}

var (
	ds9Suffixes  = map[string]string{"d": "deg", "r": "rad", "p": "pix", "i": "pix"}
	ds9Markers   = []string{"point", "line", "vector", "text", "ruler", "compass", "projection", "segment"}
	ds9Shapes    = []string{"panda", "epanda", "bpanda", "cpanda", "pie", "field", "rotbox", "diamond"}
	ds9Frames    = regexp.MustCompile(`^(ecliptic|linear|amplifier|detector|wcs[a-z0])$`)
	ds9Separator = strings.NewReplacer("(", " ", ")", " ", ",", " ", "|", " ")
	ds9Text      = regexp.MustCompile(`\{[^{}]*\}|=\s*"[^"]*"|=\s*'[^']*'`)
	ds9Call      = regexp.MustCompile(`^[-+]?[a-z]+\s*\([-+\s]*\d|^(fk[45]|icrs|[jb]\d{4}|galactic|ecliptic|image|physical)$`)
	ds9Include   = regexp.MustCompile(`\binclude\s*=\s*(\w+)`)
)

// excluded reads the property "include", if it is there.
func excluded(properties string, otherwise bool) bool {
	if match := ds9Include.FindStringSubmatch(properties); match != nil {
		return slices.Contains([]string{"0", "false", "no"}, match[1])
	}
	return otherwise
}

func (p *ds9Parser) parseLine(line string, number int) error {
	if strings.HasPrefix(line, "#") {
		return nil
	}
	inComment := false
	for command := range strings.SplitSeq(ds9Text.ReplaceAllString(line, " "), ";") {
		command, properties, commented := strings.Cut(strings.TrimSpace(command), "#")
		// A semicolon ends a comment only if a shape follows it.
		if !inComment || ds9Call.MatchString(command) {
			if err := p.parseCommand(command, properties, number); err != nil {
				return err
			}
			inComment = commented
		}
	}
	return nil
}

func (p *ds9Parser) parseCommand(command, properties string, number int) error {
	words := strings.Fields(ds9Separator.Replace(strings.TrimLeft(command, "+-! ")))
	if len(words) == 0 {
		return nil
	}
	name := words[0]
	frame, isFrame := sky.NamedFrame(name)
	switch {
	case name == "global":
		p.excludes = excluded(command, p.excludes)
	case name == "tile" || name == "composite":
	case isFrame || name == "wcs" || name == "image" || name == "physical":
		p.frame, p.pixels = frame, name == "image" || name == "physical"
		if len(words) > 1 {
			return fmt.Errorf("%s needs a semicolon or a new line after it", name)
		}
	case ds9Frames.MatchString(name):
		return unsupportedFrame(name)
	case slices.Contains(ds9Markers, name) || len(words) > 1 && words[1] == "point":
		p.Ignored++
	case slices.Contains(ds9Shapes, name):
		return unsupportedShape(name)
	default:
		sign, _, _ := strings.Cut(command, name)
		minus := strings.ContainsAny(sign, "-!")
		s := shape{line: number, frame: p.frame, upright: p.pixels, exclude: minus || excluded(properties, p.excludes)}
		return p.parseShape(s, name, words[1:])
	}
	return nil
}

func (p *ds9Parser) parseShape(s shape, name string, words []string) error {
	v := values{notation: notation{ds9Suffixes, "deg", 1, p.frame.Frame != sky.Galactic}, words: words}
	if p.pixels {
		v.bare = "pix"
	}
	switch count := len(words); {
	case name == "circle" && count == 3, name == "annulus" && count >= 4:
		s.points, s.sizes = v.points(1), v.rings(count-2, true)
	case (name == "ellipse" || name == "box") && count >= 4:
		s.points, s.sizes = v.points(1), v.rings(count/2-1, false)
		if count%2 == 1 {
			s.angle = v.angle()
		}
		if name == "box" {
			s.kind, s.sizes = box, halves(s.sizes)
		}
	case name == "polygon" && count >= 6 && count%2 == 0:
		s.kind, s.points = polygon, v.points(count/2)
	case slices.Contains([]string{"circle", "annulus", "ellipse", "box", "polygon"}, name):
		return wrongCount(name, count)
	default:
		return fmt.Errorf("%q is no shape of DS9's or CASA's; give a region file or a FITS image", clip(name))
	}
	return cmp.Or(v.err, p.add(s))
}
