// Package region reads DS9 and CASA (CRTF) region files, and draws them as masks.
//
// As in those programs, a shape is drawn on the image's plane: its centre is
// projected, its sizes are divided by the cell, and its angle counts from
// north at the middle of the image.
package region

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/visage/visage/sky"
)

// maxFileSize is in bytes, and holds over a hundred thousand shapes.
const maxFileSize = 32 << 20

// Set is the shapes of one file.
type Set struct {
	// Ignored counts the points, lines, labels and annotations, which mask nothing.
	Ignored int
	shapes  []shape        // in the order of drawing
	labels  map[int]string // by line
}

type kind int

const (
	ellipse kind = iota
	box
	cornerBox // between two corners, along the pixel axes
	polygon
)

type shape struct {
	kind    kind
	line    int
	exclude bool
	frame   sky.Direction // zero for the image's own
	points  []point       // the centre, or the corners
	// sizes are the half-widths along the shape's first and second axis, and
	// then those of its hole, if it has one.
	sizes   []measure
	angle   sky.Angle // of the first axis, anticlockwise from west
	upright bool      // the angle counts from the pixel axes, whatever the frame
}

// measure is an angle in radians, or a number of pixels. Positions count pixels from 0.
type measure struct {
	value  float64
	pixels bool
}

func (m measure) half() measure { return measure{m.value / 2, m.pixels} }

type point [2]measure

// Read reads a region file of either format.
func Read(path string) (*Set, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxFileSize {
		return nil, fmt.Errorf("%s is over %d MiB, too large for a region file; give a FITS mask", path, maxFileSize>>20)
	}
	set, err := Parse(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return set, nil
}

var (
	crtfSign = regexp.MustCompile(`(?m)\A\s*#crtf|^[-+ \ta-z]+\[\s*\[`)
	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ", "−", "-")
)

// Parse reads the text of a region file, whose format it tells from the contents.
func Parse(text string) (*Set, error) {
	cased := lineEnds.Replace(text)
	text = strings.ToLower(cased)
	set := new(Set)
	isCRTF := crtfSign.MatchString(text)
	parseLine := (&ds9Parser{Set: set, pixels: true}).parseLine
	if isCRTF {
		parseLine = (&crtfParser{Set: set, global: map[string]string{}}).parseLine
	}
	number := 0
	for line := range strings.Lines(text) {
		number++
		if err := parseLine(strings.TrimSpace(line), number); err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
	}
	if len(set.shapes) == 0 {
		return nil, errors.New("it holds no shape with an area, and points, lines and annotations mask nothing; draw a circle, ellipse, box or polygon")
	}
	set.readLabels(cased)
	if !isCRTF { // in DS9 an exclusion holds wherever it stands
		exclusions := slices.DeleteFunc(slices.Clone(set.shapes), func(s shape) bool { return !s.exclude })
		set.shapes = append(slices.DeleteFunc(set.shapes, func(s shape) bool { return s.exclude }), exclusions...)
	}
	return set, nil
}

// InPixels reports whether some position or size is in pixels, and so holds for one grid only.
func (set *Set) InPixels() bool {
	return slices.ContainsFunc(set.shapes, func(s shape) bool {
		return slices.ContainsFunc(s.points, func(p point) bool { return p[0].pixels }) ||
			slices.ContainsFunc(s.sizes, func(m measure) bool { return m.pixels })
	})
}

// add checks a shape and keeps it.
func (set *Set) add(s shape) error {
	for _, p := range s.points {
		if p[0].pixels != p[1].pixels {
			return errors.New("a position is half in pixels and half on the sky")
		}
		if latitude := sky.Angle(p[1].value).In(sky.Degree); !p[1].pixels && (latitude > 90.000001 || latitude < -90.000001) {
			return fmt.Errorf("a latitude of %.6g° is not on the sky; check the coordinate system", latitude)
		}
	}
	if slices.ContainsFunc(s.sizes, func(m measure) bool { return m.value < 0 }) {
		return errors.New("a size is negative")
	}
	set.shapes = append(set.shapes, s)
	return nil
}

func unsupportedShape(name string) error {
	return fmt.Errorf("masks do not support the shape %q; use a circle, ellipse, box, polygon or annulus", clip(name))
}

func unsupportedFrame(name string) error {
	return fmt.Errorf("masks do not support the coordinate system %q; save the regions in ICRS, J2000, B1950, galactic or image coordinates", clip(name))
}

// clip shortens text for a message.
func clip(text string) string { return fmt.Sprintf("%.40s", text) }
