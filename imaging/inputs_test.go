package imaging

import (
	"errors"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// correlator hands out one band of toy data as several products.
type correlator struct {
	*uvdata.Set
	products []uvdata.Product
	sample   func(product uvdata.Product, row *uvdata.Row, vis complex64) (complex64, float32)
}

func (c correlator) Layout() *uvdata.Layout {
	layout := &uvdata.Layout{Header: c.Header, Setups: []uvdata.Setup{{Windows: []int{0}, Products: c.products}}, Spans: []uvdata.Span{{Rows: len(c.Bands[0].Rows)}}}
	layout.Fields = []uvdata.Field{c.Field}
	return layout
}
func (c correlator) NewBlock() uvdata.Block { return c }
func (c correlator) Close() error           { return nil }

func (c correlator) Read(_ uvdata.Span, rows []uvdata.Row) error {
	copy(rows, c.Bands[0].Rows)
	return nil
}

func (c correlator) Samples(_, product int, channels []int, vis []complex64, weight []float32) {
	for i := range vis {
		vis[i], weight[i] = c.sample(c.products[product], &c.Bands[0].Rows[i/len(channels)], c.Bands[0].Vis[i])
	}
}

func (c correlator) image(t *testing.T, method string) (*uvdata.Set, *Result) {
	t.Helper()
	data, err := uvdata.Read(t.Context(), c, uvdata.Selection{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return data, mustImage(t, data, cleanSettings(method, 64, sky.Arcsec))
}

var fourProducts = []uvdata.Product{uvdata.RR, uvdata.LL, -3, -4}

func TestBadSamplesAreAbsentAndCountedAndLoneHandsAreUsed(t *testing.T) {
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	data, r := correlator{toyData(1e-6, toySource{9, 4, 2, 0}), fourProducts, func(p uvdata.Product, row *uvdata.Row, vis complex64) (complex64, float32) {
		switch {
		case p < uvdata.LL:
			return 99, inf
		case row.Station2 == 1:
			return complex(nan, nan), -1
		case row.Station2 == 2:
			return complex(nan, inf), 1
		case row.Station2 == 15 && p == uvdata.RR:
			return 99, 0
		}
		return vis, 1
	}}.image(t, "dirty")
	const each = 80 // samples on a baseline
	want := uvdata.Counts{Usable: 117 * each, OneHand: 15 * each, Flagged: each, NotFinite: 2 * each}
	if got := (Products{Data: data, Result: r}).Summary().Data.Counts; got != want {
		t.Errorf("the summary counts %+v, want %+v", got, want)
	}
	if weights := slices.Compact(slices.Sorted(slices.Values(data.Bands[0].Weight))); !slices.Equal(weights, []float32{1, 2}) {
		t.Errorf("one hand and two hands of weight 1 give %v", weights)
	}
	within(t, "the source", valueAt(r.Dirty, 9*sky.Arcsec, 4*sky.Arcsec), 2, 1e-3)
}

// With equal hands the weights promise half the true variance, and the hands' difference shows none.
func TestEqualHandsDoNotHideTheNoise(t *testing.T) {
	_, r := correlator{toyData(0.1, toySource{9, 4, 2, 0}), fourProducts, func(_ uvdata.Product, _ *uvdata.Row, vis complex64) (complex64, float32) {
		return vis, 100
	}}.image(t, "hogbom")
	within(t, "the noise scale", r.NoiseScales[0], 0.5, 0.02)
	within(t, "the flux", float64(r.Final().Flux), 2, 0.01)
}

func TestCrossHandsAloneAndFlaggedDataAreNamed(t *testing.T) {
	flagged := func(uvdata.Product, *uvdata.Row, complex64) (complex64, float32) { return 1, 0 }
	for cause, products := range map[string][]uvdata.Product{"only cross-hands": fourProducts[2:], "9600 are flagged": fourProducts} {
		_, err := uvdata.Read(t.Context(), correlator{toyData(1), products, flagged}, uvdata.Selection{}, nil)
		if !errors.Is(err, uvdata.ErrNoData) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%v, want %q", err, cause)
		}
	}
}

func TestSwappedRowsGiveTheSameWeightedImage(t *testing.T) {
	data, s := toyData(0.1, toySource{9, 4, 2, 0}, toySource{-12, 7, 1, 6}), cleanSettings("dirty", 64, sky.Arcsec)
	want, random := mustImage(t, data, s).Dirty, rand.New(rand.NewPCG(1, 1))
	for r, row := range data.Bands[0].Rows {
		if random.IntN(2) == 0 {
			continue
		}
		data.Bands[0].Rows[r] = uvdata.Row{U: -row.U, V: -row.V, W: -row.W, Time: row.Time, Station1: row.Station2, Station2: row.Station1}
		for k := range 4 {
			vis := &data.Bands[k/2].Vis[2*r+k%2]
			*vis = complex64(cmplx.Conj(complex128(*vis)))
		}
	}
	worst := 0.0
	for i, value := range mustImage(t, data, s).Dirty.Pix {
		worst = max(worst, math.Abs(float64(value-want.Pix[i])))
	}
	within(t, "the largest difference", worst, 0, 1e-4)
}

func TestImagesHaveExactlyTheSizeAskedFor(t *testing.T) {
	data := toyData(1e-6, toySource{9, 4, 2, 0})
	for size, cell := range map[int]sky.Angle{150: sky.Arcsec, 255: sky.Arcsec, 3000: sky.Arcsec / 10} {
		dirty := mustImage(t, data, cleanSettings("dirty", size, cell)).Dirty
		if dirty.Width != size || dirty.Height != size || len(dirty.Pix) != size*size {
			t.Errorf("%d gives %v", size, dirty.Grid)
		}
		within(t, "the source", valueAt(dirty, 9*sky.Arcsec, 4*sky.Arcsec), 2, 1e-3)
	}
}
