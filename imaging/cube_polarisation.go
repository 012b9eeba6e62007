package imaging

import (
	"errors"
	"io"
	"math"
	"slices"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/fits"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// angleSigma is the polarised intensity, over the noise of Q and U, below
// which the angle is blank. Noise alone passes it once in 270,000 beams.
const angleSigma = 5

// writePolarisation writes √(Q²+U²), or ½·atan2(U, Q) in degrees, for each channel.
func (a *assembly) writePolarisation(w io.Writer, product string) error {
	shape, meta := a.header(product, []uvdata.Product{uvdata.StokesI})
	shape.Beams, meta.Unit = a.beams[:a.Axis.Planes], fits.JyPerBeam
	if product == angleName {
		meta.Unit = "deg"
	}
	first := slices.Index(a.Stokes, uvdata.StokesQ) * a.Axis.Planes
	q, u := sky.NewImage(a.Grid), sky.NewImage(a.Grid)
	return fits.StreamCube(w, shape, meta, func(channel int) (*sky.Image, error) {
		if err := errors.Join(a.read(q, "image.fits", first+channel), a.read(u, "image.fits", first+a.Axis.Planes+channel)); err != nil {
			return nil, err
		}
		if product == angleName {
			polarisationAngle(q, u)
			return q, nil
		}
		for i, v := range u.Pix {
			q.Pix[i] = float32(math.Sqrt(float64(q.Pix[i])*float64(q.Pix[i]) + float64(v)*float64(v)))
		}
		return q, nil
	})
}

// polarisationAngle replaces Q by the electric vector's angle, from north through east.
func polarisationAngle(q, u *sky.Image) {
	least := angleSigma * max(clean.Noise(q), clean.Noise(u))
	for i := range q.Pix {
		x, y := float64(q.Pix[i]), float64(u.Pix[i])
		if q.Pix[i] = blankPixel; x*x+y*y > least*least {
			q.Pix[i] = float32(sky.Angle(math.Atan2(y, x) / 2).In(sky.Degree))
		}
	}
}
