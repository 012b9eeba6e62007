package skies

import (
	"math"
	"math/rand/v2"
	"sync"

	"gonum.org/v1/gonum/dsp/fourier"
)

const (
	textureSide  = 256 // a power of two
	textureCount = 64
)

// texture is a periodic Gaussian random field of mean 0 and variance 1.
type texture []float32

// newTextures makes each texture on its first use: given images need none.
func newTextures(seed uint64) []func() texture {
	textures := make([]func() texture, textureCount)
	for i := range textures {
		textures[i] = sync.OnceValue(func() texture { return newTexture(dice{rand.New(rand.NewPCG(seed, uint64(i)))}) })
	}
	return textures
}

// newTexture draws a field whose power falls as a power law between an outer
// and an inner scale, as in turbulent plasma, and that may be stretched.
func newTexture(d dice) texture {
	const n = textureSide
	slope, outer, inner := d.uniform(2.6, 5), d.logUniform(12, 150), d.logUniform(0.2, 2)
	stretch := d.logUniform(1, 2.5)
	sin, cos := math.Sincos(d.angle())
	line := fourier.NewCmplxFFT(n)
	field := make([]complex128, n*n)
	for y := range n {
		row := field[y*n : (y+1)*n]
		for x := range row {
			along, across := stretch*(cos*line.Freq(x)+sin*line.Freq(y)), cos*line.Freq(y)-sin*line.Freq(x)
			k2 := along*along + across*across
			amplitude := math.Exp(-slope/4*math.Log(k2+1/(outer*outer)) - 2*math.Pi*math.Pi*inner*inner*k2)
			row[x] = complex(amplitude*d.NormFloat64(), amplitude*d.NormFloat64())
		}
		if y == 0 {
			row[0] = 0
		}
		line.Sequence(row, row)
	}
	t, column := make(texture, n*n), make([]complex128, n)
	for x := range n {
		for y := range column {
			column[y] = field[y*n+x]
		}
		for y, v := range line.Sequence(column, column) {
			t[y*n+x] = float32(real(v))
		}
	}
	normalise(t, n)
	return t
}

// patch is a texture seen from some origin.
type patch struct {
	texture
	x, y int
}

func (p patch) at(x, y int) float64 {
	const wrap = textureSide - 1
	return float64(p.texture[((y+p.y)&wrap)*textureSide+(x+p.x)&wrap])
}
