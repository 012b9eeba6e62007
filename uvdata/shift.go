package uvdata

import (
	"fmt"
	"math"
	"math/cmplx"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/sky"
)

// smallAngle matches a number in a unit that no one writes a position in.
var smallAngle = regexp.MustCompile(`(?i)^[-+−]?[\d.]+(e[-+]?\d+)?\s*(a(rc)?(sec|min)\w*|[muµμ]?as|["'″′])$`)

// parseShift reads Selection.Shift, for data with the given phase centre.
func parseShift(text string, from sky.Direction) (to sky.Direction, err error) {
	words := strings.Fields(strings.ReplaceAll(text, ",", " "))
	halves := strings.Split(text, ",")
	if len(halves) != 2 {
		halves = words
	}
	if len(halves) == 2 && slices.ContainsFunc(halves, func(half string) bool { return smallAngle.MatchString(strings.TrimSpace(half)) }) {
		var offset [2]sky.Angle
		for i, half := range halves {
			if offset[i], err = sky.ParseAngle(half); err != nil {
				return to, err
			}
		}
		l, m := float64(offset[0]), float64(offset[1])
		to = from.At(l, m)
	} else if to, err = sky.ParseDirection(text); err != nil {
		return to, fmt.Errorf("%w, nor EAST,NORTH, such as 12arcsec,-3arcsec", err)
	} else if from.SameFrame(to) || !slices.ContainsFunc(words, isFrame) {
		to.Frame, to.Equinox = from.Frame, from.Equinox
	} else if to, err = to.In(from); err != nil {
		return to, err
	}
	if !(from.Separation(to) < 90*sky.Degree) {
		return to, fmt.Errorf("%q is beyond the horizon of the phase centre, %s; check its units", text, from)
	}
	return to, nil
}

func isFrame(word string) bool {
	_, ok := sky.NamedFrame(word)
	return ok
}

// IsShifted reports whether the set is of one pointing, and has another phase centre.
func (s *Set) IsShifted() bool {
	pointings := s.Pointings()
	return len(pointings) == 1 && pointings[0].Centre != s.Field.Centre
}

// Unshifted returns a copy of a shifted set with its phase centre back where the
// dishes pointed. Any other set it returns as it is.
func (s *Set) Unshifted() *Set {
	if !s.IsShifted() {
		return s
	}
	out := *s
	out.Field, out.Bands, out.cache = *s.Pointings()[0], slices.Clone(s.Bands), nil
	for b := range out.Bands {
		band := &out.Bands[b]
		if band.Vis, band.Pointing = slices.Clone(band.Vis), &s.Field; b > 0 && band.SharesRows(&s.Bands[b-1]) {
			band.Rows = out.Bands[b-1].Rows
		} else {
			band.Rows = slices.Clone(band.Rows)
		}
	}
	rephase(out.Bands, out.Field.Centre)
	for b := range out.Bands {
		out.Bands[b].Pointing = nil
	}
	return &out
}

// rephase moves the phases and the uvw of bands from their pointings to a centre, in place.
func rephase(bands []Band, centre sky.Direction) {
	for b := range bands {
		bands[b].Turn(bands[b].Vis, bands[b].Pointing.Centre.Cosines(centre))
	}
	turned := map[*Row]bool{}
	for _, band := range bands {
		if len(band.Rows) == 0 || turned[&band.Rows[0]] {
			continue
		}
		turned[&band.Rows[0]] = true
		from, to := axesOf(band.Pointing.Centre), axesOf(centre)
		var rotation r3.Mat
		rotation.Mul(to, from.T())
		for r := range band.Rows {
			row := &band.Rows[r]
			uvw := rotation.MulVec(r3.Vec{X: row.U, Y: row.V, Z: row.W})
			row.U, row.V, row.W = uvw.X, uvw.Y, uvw.Z
		}
	}
}

// axesOf returns the directions of u, v and w as rows, in equatorial coordinates.
func axesOf(d sky.Direction) *r3.Mat {
	sinRA, cosRA := math.Sincos(float64(d.RA))
	sin, cos := math.Sincos(float64(d.Dec))
	return r3.NewMat([]float64{-sinRA, cosRA, 0, -sin * cosRA, -sin * sinRA, cos, cos * cosRA, cos * sinRA, sin})
}

// Turn writes to dst, which may be b.Vis, the visibilities with the phases that
// bring a source at (l, m, n−1) to the phase centre.
func (b *Band) Turn(dst []complex64, source r3.Vec) {
	const rowsPerTask = 512
	channels := len(b.Freq)
	if channels == 0 {
		return
	}
	// Between evenly spaced channels the phase takes equal steps, which saves a sine for each.
	spacing, unevenness := (b.Freq[channels-1]-b.Freq[0])/float64(max(1, channels-1)), 0.0
	for c, frequency := range b.Freq {
		unevenness = max(unevenness, math.Abs(frequency-b.Freq[0]-float64(c)*spacing))
	}
	parallel.Chunks(len(b.Rows), rowsPerTask, func(_, lo, hi int) {
		for r := lo; r < hi; r++ {
			row, in, out := &b.Rows[r], b.Vis[r*channels:][:channels], dst[r*channels:][:channels]
			perHertz := -2 * math.Pi / SpeedOfLight * (row.U*source.X + row.V*source.Y + row.W*source.Z)
			if channels <= 2 || math.Abs(perHertz)*unevenness > 1e-6 {
				for c, v := range in {
					out[c] = complex64(complex128(v) * cmplx.Rect(1, perHertz*b.Freq[c]))
				}
				continue
			}
			turn, step := cmplx.Rect(1, perHertz*b.Freq[0]), cmplx.Rect(1, perHertz*spacing)
			for c, v := range in {
				out[c], turn = complex64(complex128(v)*turn), turn*step
			}
		}
	})
}
