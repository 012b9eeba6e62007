// Package skies draws the scenes that a prior learns from: given images, moved,
// turned and zoomed, and generated galaxies, jets, rings, clouds and points.
// It works in pixels, and a scene's overall brightness is arbitrary.
package skies

import (
	"math"
	"math/rand/v2"

	"github.com/visage/visage/sky"
)

// Source draws scenes. It is safe for concurrent use.
type Source struct {
	stamps    []stamp
	generated float64
	textures  []func() texture
}

// New returns a source that takes the given share of its scenes from generated
// shapes, and the rest from images. Blank images are left out; with no others,
// every scene is generated. Negative and undefined pixels count as zero.
func New(images []*sky.Image, generated float64, seed uint64) *Source {
	s := &Source{generated: generated, textures: newTextures(seed)}
	for _, image := range images {
		if st, ok := newStamp(image); ok {
			s.stamps = append(s.stamps, st)
		}
	}
	return s
}

// Images is the number of given images in use.
func (s *Source) Images() int { return len(s.stamps) }

// Draw overwrites dst with a scene whose squared pixels sum to 1, or with a
// blank one. The scene depends on random alone.
func (s *Source) Draw(dst *sky.Image, random *rand.Rand) {
	clear(dst.Pix)
	p := &painter{Image: sky.NewImage(dst.Grid), dice: dice{random}, textures: s.textures}
	given := func() { p.stamp(s.stamps[p.IntN(len(s.stamps))]) }

	objects, paint := 1+p.IntN(2), p.generate
	if len(s.stamps) > 0 && !p.chance(s.generated) {
		objects, paint = 1+p.IntN(3), given
	}
	for i := range objects {
		paint()
		strength := 1.0
		if i > 0 {
			strength = p.logUniform(0.003, 1)
		}
		p.moveTo(dst, strength)
	}
	if p.chance(0.25) {
		p.points()
		p.moveTo(dst, p.logUniform(0.01, 3))
	}
	normalise(dst.Pix, 1)
}

// normalise scales pix so that its squares sum to norm², unless it is blank.
func normalise(pix []float32, norm float64) {
	var sum float64
	for _, v := range pix {
		sum += float64(v) * float64(v)
	}
	if sum < 1e-30 {
		clear(pix)
		return
	}
	scale := float32(norm / math.Sqrt(sum))
	for i := range pix {
		pix[i] *= scale
	}
}

// dice adds the distributions that the shapes need to a random source.
type dice struct{ *rand.Rand }

func (d dice) chance(p float64) bool          { return d.Float64() < p }
func (d dice) uniform(lo, hi float64) float64 { return lo + (hi-lo)*d.Float64() }
func (d dice) angle() float64                 { return d.uniform(0, 2*math.Pi) }

func (d dice) logUniform(lo, hi float64) float64 { return lo * math.Pow(hi/lo, d.Float64()) }
