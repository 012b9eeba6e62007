package imaging

import (
	"context"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// spectralSource is a toySource whose I, Q, U and V depend on the channel and its frequency.
type spectralSource struct {
	east, north, fwhm float64
	stokes            func(channel int, hertz float64) [4]float64
}

func powerLawSource(east, north, fwhm, flux, index float64) spectralSource {
	return spectralSource{east, north, fwhm, func(_ int, hertz float64) [4]float64 { return [4]float64{flux * math.Pow(hertz/1.5e9, index)} }}
}

// toyFile is a file in a format of its own: a direct sum on toyData's baselines.
type toyFile struct {
	freq     []float64
	products []uvdata.Product
	sigma    float64
	sources  []spectralSource
	flagged  []int                                         // channels
	gain     func(radius sky.Angle, hertz float64) float64 // of the dishes; nil is 1
	// pointings are offsets to the north, in arcseconds. None is one at the centre.
	pointings []float64

	layout uvdata.Layout
	rows   []uvdata.Row
	vis    [][][]complex64 // by pointing and product
}

var (
	circularHands = []uvdata.Product{uvdata.RR, uvdata.RL, uvdata.LR, uvdata.LL}
	linearHands   = []uvdata.Product{uvdata.XX, uvdata.YY, uvdata.XY, uvdata.YX}
	// Hamaker and Bregman 1996, for the IAU's definitions.
	handsOfStokes = map[uvdata.Product][4]complex128{
		uvdata.RR: {1, 0, 0, 1}, uvdata.LL: {1, 0, 0, -1}, uvdata.RL: {0, 1, 1i, 0}, uvdata.LR: {0, 1, -1i, 0},
		uvdata.XX: {1, 1, 0, 0}, uvdata.YY: {1, -1, 0, 0}, uvdata.XY: {0, 0, 1, 1i}, uvdata.YX: {0, 0, 1, -1i},
	}
	toyFiles sync.Map
)

func init() {
	uvdata.Register(uvdata.Format{
		Name:  "toy",
		Match: func(path string) (bool, error) { _, ok := toyFiles.Load(path); return ok, nil },
		Open: func(_ context.Context, path string, _ uvdata.Options) (uvdata.Reader, error) {
			file, _ := toyFiles.Load(path)
			return file.(*toyFile), nil
		},
	})
}

func evenly(first, step float64, count int) (freq []float64) {
	for c := range count {
		freq = append(freq, first+float64(c)*step)
	}
	return freq
}

func (f *toyFile) save(t *testing.T) string {
	t.Helper()
	array, random := toyData(1), rand.New(rand.NewPCG(3, 3))
	f.rows = slices.Collect(func(yield func(uvdata.Row) bool) {
		for r, row := range array.Bands[0].Rows {
			if r/120%2 == 0 && !yield(row) {
				return
			}
		}
	})
	f.layout = uvdata.Layout{Header: array.Header, Setups: []uvdata.Setup{{Windows: []int{0}, Products: f.products}}}
	f.layout.Windows = []uvdata.Window{{Freq: f.freq, ChannelWidth: math.Abs(f.freq[1] - f.freq[0]), Frame: "LSRK"}}
	if f.pointings == nil {
		f.pointings = []float64{0}
	}
	for p, offset := range f.pointings {
		field := uvdata.Field{ID: p, Centre: array.Field.Centre}
		field.Centre.Dec += sky.Angle(offset) * sky.Arcsec
		f.layout.Fields, f.layout.Spans = append(f.layout.Fields, field), append(f.layout.Spans, uvdata.Span{Field: p, First: p, Rows: len(f.rows)})
		hands := make([][]complex64, len(f.products))
		for _, row := range f.rows {
			for c, hertz := range f.freq {
				stokes := f.visibilities(row, offset, c, hertz)
				for h, product := range f.products {
					vis := complex(f.sigma*random.NormFloat64(), f.sigma*random.NormFloat64())
					for s, factor := range handsOfStokes[product] {
						vis += factor * stokes[s]
					}
					hands[h] = append(hands[h], complex64(vis))
				}
			}
		}
		f.vis = append(f.vis, hands)
	}
	path := filepath.Join(t.TempDir(), "toy")
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	toyFiles.Store(path, f)
	t.Cleanup(func() { toyFiles.Delete(path) })
	return path
}

func (f *toyFile) visibilities(row uvdata.Row, pointing float64, channel int, hertz float64) (stokes [4]complex128) {
	for _, s := range f.sources {
		l, m, perMetre := s.east*float64(sky.Arcsec), (s.north-pointing)*float64(sky.Arcsec), hertz/uvdata.SpeedOfLight
		taper := math.Pi * s.fwhm * float64(sky.Arcsec) * math.Hypot(row.U, row.V) * perMetre
		size := math.Exp(-taper * taper / math.Log(16))
		if f.gain != nil {
			size *= f.gain(sky.Angle(math.Hypot(l, m)), hertz)
		}
		fringe := cmplx.Rect(size, 2*math.Pi*(row.U*l+row.V*m+row.W*(math.Sqrt(1-l*l-m*m)-1))*perMetre)
		for i, flux := range s.stokes(channel, hertz) {
			stokes[i] += complex(flux, 0) * fringe
		}
	}
	return stokes
}

func (f *toyFile) Layout() *uvdata.Layout { return &f.layout }
func (f *toyFile) NewBlock() uvdata.Block { return &toyBlock{toyFile: f} }
func (f *toyFile) Close() error           { return nil }

type toyBlock struct {
	*toyFile
	pointing int
}

func (b *toyBlock) Read(span uvdata.Span, rows []uvdata.Row) error {
	b.pointing = span.First
	copy(rows, b.rows)
	return nil
}

func (b *toyBlock) Samples(_, product int, channels []int, vis []complex64, weight []float32) {
	for i := range vis {
		channel := channels[i%len(channels)]
		if vis[i], weight[i] = b.vis[b.pointing][product][i/len(channels)*len(b.freq)+channel], float32(1/(b.sigma*b.sigma)); slices.Contains(b.flagged, channel) {
			weight[i] = 0
		}
	}
}

// writtenCube is a cube's products on disk.
type writtenCube struct {
	*CubeSummary
	t      *testing.T
	prefix string
}

func makeCube(t *testing.T, inputs []string, selection uvdata.Selection, s Settings) (writtenCube, error) {
	cube, err := PlanCube(t.Context(), inputs, selection, s, nil)
	if err != nil {
		return writtenCube{}, err
	}
	folder, all := t.TempDir(), make([]int, cube.Planes())
	for index := range all {
		all[index] = index
	}
	if err := cube.ImagePlanes(t.Context(), all, folder, nil); err != nil {
		return writtenCube{}, err
	}
	prefix := filepath.Join(folder, "c")
	summary, err := cube.Assemble(t.Context(), folder, prefix, false)
	return writtenCube{summary, t, prefix}, err
}

func mustCube(t *testing.T, path string, selection uvdata.Selection, s Settings) writtenCube {
	t.Helper()
	c, err := makeCube(t, []string{path}, selection, s)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func (c writtenCube) read(product string) *fits.Cube {
	c.t.Helper()
	cube, err := fits.ReadImage(productPath(c.prefix, product+".fits"))
	if err != nil {
		c.t.Fatal(err)
	}
	return cube
}

func (s spectralSource) in(image *sky.Image) float64 {
	return valueAt(image, sky.Angle(s.east)*sky.Arcsec, sky.Angle(s.north)*sky.Arcsec)
}
