package mosaic

import (
	"testing"

	"github.com/visage/visage/gridding"
	"github.com/visage/visage/internal/mosaictest"
	"github.com/visage/visage/internal/testenv"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// BenchmarkMosaic has 36 pointings, each with 600² pixels and 28,500 samples.
func BenchmarkMosaic(b *testing.B) {
	o := mosaictest.ALMA()
	o.Pointings, o.Span, o.Times = nil, 600, 50
	for i := range 36 {
		o.Pointings = append(o.Pointings, offset{East: 12 * float64(i%6), North: 12 * float64(i/6)})
	}
	data := testenv.Must(uvdata.Read(b.Context(), o.Observe(), uvdata.Selection{Mosaic: true}, nil))
	plan := func() *Operator {
		return testenv.Must(NewOperator(b.Context(), data, sky.Grid{Width: 1152, Height: 1152, Cell: sky.Arcsec / 10}, gridding.Weighting{Scheme: gridding.Briggs}, gridding.Options{}))
	}
	b.Run("plan and PSF", func(b *testing.B) {
		for b.Loop() {
			testenv.Must(plan().DoubledPSF(b.Context()))
		}
	})
	operator := plan()
	b.Run("major cycle", func(b *testing.B) {
		for b.Loop() {
			if _, _, err := operator.Residual(b.Context(), operator.Response()); err != nil {
				b.Fatal(err)
			}
		}
	})
}
