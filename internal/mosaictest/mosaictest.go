// Package mosaictest observes point sources through primary beams by direct sum,
// with vectors and beams of its own, as a check on the imager's.
package mosaictest

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// Offset is a position on the tangent plane at an observation's Centre, in arcseconds.
type Offset struct{ East, North float64 }

// Source is a point with a flat spectrum.
type Source struct {
	Offset
	Jy float64
}

// Observation has one field for each pointing, which is its phase centre too.
type Observation struct {
	Telescope string
	Centre    sky.Direction
	Pointings []Offset
	Diameters []float64 // of each station, in metres
	Span      float64   // of the array, in metres
	Freq      []float64
	Times     int // for each pointing
	Sources   []Source
	Noise     float64 // of each real part, in Jy; weights are 1 if it is zero
	// Voltage is a dish's pattern at an offset in radians.
	Voltage func(diameter, hertz, offset float64) float64
}

// ALMA returns seven pointings in a hexagon at 230 GHz, where the beam is 26″ wide.
func ALMA(sources ...Source) Observation {
	o := Observation{
		Telescope: "ALMA", Centre: sky.Direction{RA: 359.999 * sky.Degree, Dec: -63 * sky.Degree, Frame: "ICRS", Equinox: 2000},
		Pointings: []Offset{{}}, Span: 160, Freq: []float64{229e9, 230e9, 231e9}, Times: 5, Sources: sources, Voltage: ALMAVoltage,
	}
	for i := range 6 {
		sin, cos := math.Sincos(float64(i) * math.Pi / 3)
		o.Pointings = append(o.Pointings, Offset{13 * cos, 13 * sin})
	}
	for range 20 {
		o.Diameters = append(o.Diameters, 12)
	}
	return o
}

// ALMAVoltage sums the waves over a ring-shaped aperture, sidelobes and all.
func ALMAVoltage(diameter, hertz, offset float64) float64 {
	const rings, blocked = 200, 0.75
	lit := map[float64]float64{12: 10.7, 7: 6.25}[diameter]
	var sum, area float64
	for i := range rings {
		radius := (blocked + (lit-blocked)*(float64(i)+0.5)/rings) / 2
		sum, area = sum+radius*math.J0(2*math.Pi*radius*offset*hertz/uvdata.SpeedOfLight), area+radius
	}
	return sum / area
}

// axes returns east, north and a unit vector itself.
func axes(towards r3.Vec) (east, north, up r3.Vec) {
	east = r3.Unit(r3.Cross(r3.Vec{Z: 1}, towards))
	return east, r3.Cross(towards, east), towards
}

// Vector returns the unit vector towards an offset, in equatorial coordinates.
func (o Observation) Vector(at Offset) r3.Vec {
	ra, dec := float64(o.Centre.RA), float64(o.Centre.Dec)
	east, north, up := axes(r3.Vec{X: math.Cos(dec) * math.Cos(ra), Y: math.Cos(dec) * math.Sin(ra), Z: math.Sin(dec)})
	l, m := at.East*float64(sky.Arcsec), at.North*float64(sky.Arcsec)
	return r3.Add(r3.Add(r3.Scale(l, east), r3.Scale(m, north)), r3.Scale(math.Sqrt(1-l*l-m*m), up))
}

// Direction returns the position of an offset.
func (o Observation) Direction(at Offset) sky.Direction {
	v, d := o.Vector(at), o.Centre
	d.RA, d.Dec = sky.Angle(math.Mod(math.Atan2(v.Y, v.X)+2*math.Pi, 2*math.Pi)), sky.Angle(math.Asin(v.Z))
	return d
}

// Sample is one visibility.
type Sample struct {
	Pointing int
	Baseline r3.Vec // in equatorial coordinates and wavelengths
	Vis      complex128
}

// File is an observation as a reader hands it out.
type File struct {
	All    []Sample // by pointing, row and channel
	layout uvdata.Layout
	rows   []uvdata.Row
	weight float32
}

// Observe returns the same file each time.
func (o Observation) Observe() *File {
	random := rand.New(rand.NewPCG(7, 7))
	f := &File{weight: 1}
	if o.Noise > 0 {
		f.weight = float32(1 / (o.Noise * o.Noise))
	}
	f.layout.Telescope, f.layout.Windows = o.Telescope, []uvdata.Window{{Freq: o.Freq, ChannelWidth: 1e6}}
	f.layout.Setups = []uvdata.Setup{{Windows: []int{0}, Products: []uvdata.Product{uvdata.StokesI}}}
	var places []r3.Vec
	for i, diameter := range o.Diameters {
		places = append(places, r3.Scale(o.Span/4, r3.Vec{X: random.NormFloat64(), Y: random.NormFloat64(), Z: random.NormFloat64() / 2}))
		f.layout.Stations = append(f.layout.Stations, uvdata.Station{Name: fmt.Sprint("S", i), Diameter: diameter})
	}
	for k, pointing := range o.Pointings {
		f.layout.Fields = append(f.layout.Fields, uvdata.Field{ID: k, Name: fmt.Sprint("Cloud_", k), Centre: o.Direction(pointing)})
		first := len(f.rows)
		o.point(f, k, places, random)
		f.layout.Spans = append(f.layout.Spans, uvdata.Span{Field: k, First: first, Rows: len(f.rows) - first})
	}
	return f
}

// point adds the rows of one pointing.
func (o Observation) point(f *File, k int, places []r3.Vec, random *rand.Rand) {
	east, north, up := axes(o.Vector(o.Pointings[k]))
	offsets, voltages := make([]r3.Vec, len(o.Sources)), map[float64][]float64{}
	for s, source := range o.Sources {
		offsets[s] = r3.Sub(o.Vector(source.Offset), up)
	}
	for _, diameter := range o.Diameters {
		for i := len(voltages[diameter]); i < len(o.Freq)*len(offsets); i++ {
			voltages[diameter] = append(voltages[diameter], o.Voltage(diameter, o.Freq[i/len(offsets)], r3.Norm(offsets[i%len(offsets)])))
		}
	}
	for time := range o.Times {
		turns := (float64(time) + float64(k)/float64(len(o.Pointings))) / float64(o.Times) / 4
		earth := r3.NewRotation(2*math.Pi*turns, r3.Vec{Z: 1})
		for i := range places {
			for j := range i {
				b, first, second := earth.Rotate(r3.Sub(places[i], places[j])), voltages[o.Diameters[i]], voltages[o.Diameters[j]]
				f.rows = append(f.rows, uvdata.Row{U: r3.Dot(b, east), V: r3.Dot(b, north), W: r3.Dot(b, up), Time: 60000 + turns, Station1: int32(j), Station2: int32(i)})
				for c, hertz := range o.Freq {
					sample := Sample{k, r3.Scale(hertz/uvdata.SpeedOfLight, b), complex(o.Noise*random.NormFloat64(), o.Noise*random.NormFloat64())}
					for s, source := range o.Sources {
						seen := source.Jy * first[c*len(offsets)+s] * second[c*len(offsets)+s]
						sample.Vis += cmplx.Rect(seen, 2*math.Pi*r3.Dot(sample.Baseline, offsets[s]))
					}
					f.All = append(f.All, sample)
				}
			}
		}
	}
}

// Layout is that of a [uvdata.Reader].
func (f *File) Layout() *uvdata.Layout { return &f.layout }

// NewBlock is that of a [uvdata.Reader].
func (f *File) NewBlock() uvdata.Block { return &block{File: f} }

// Close does nothing.
func (f *File) Close() error { return nil }

type block struct {
	*File
	first int
}

func (b *block) Read(span uvdata.Span, rows []uvdata.Row) error {
	b.first = span.First
	copy(rows, b.rows[span.First:])
	return nil
}

func (b *block) Samples(_, _ int, channels []int, vis []complex64, weight []float32) {
	width := len(b.layout.Windows[0].Freq)
	for i := range vis {
		vis[i], weight[i] = complex64(b.All[(b.first+i/len(channels))*width+channels[i%len(channels)]].Vis), b.weight
	}
}
