package report

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"io"
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"github.com/visage/visage/sky"
)

func ExampleFigure_WritePNG() {
	m := sky.NewImage(sky.Grid{Width: 64, Height: 64, Cell: sky.Arcsec})
	m.Row(36)[23] = 1
	figure := Figure{Title: "A point", Rows: [][]Panel{{{Title: "Model", Image: m, Scale: Brightness(1e-3, m), Per: "pixel"}}}}
	var file bytes.Buffer
	err := figure.WritePNG(&file)
	config, _ := png.DecodeConfig(&file)
	fmt.Println(config.Width, config.Height, err)
	// Output: 682 662 <nil>
}

// drawn returns the lightness of a panel's image at (x, y), from its top left corner.
func drawn(t *testing.T, panel Panel) func(x, y int) uint8 {
	t.Helper()
	var file bytes.Buffer
	if err := (Figure{Rows: [][]Panel{{panel}}}).WritePNG(&file); err != nil {
		t.Fatal(err)
	}
	page, err := png.Decode(&file)
	if err != nil {
		t.Fatal(err)
	}
	return func(x, y int) uint8 {
		return color.GrayModel.Convert(page.At(pageMargin+marginLeft+x, headerHeight+marginTop+y)).(color.Gray).Y
	}
}

func TestEastIsLeftNorthIsUpAndFaintSourcesShow(t *testing.T) {
	for _, size := range []int{80, 480, 1920} {
		m := sky.NewImage(sky.Grid{Width: size, Height: size, Cell: sky.Arcsec})
		x, y := size/4, size*7/8
		if east, north := m.Cosines(x, y); east <= 0 || north <= 0 {
			t.Fatal("the source is not in the north-east")
		}
		m.Row(y)[x], m.Row(size / 2)[size/2] = 0.01, 100
		at := drawn(t, Panel{Image: m, Scale: Brightness(1e-3, m)})
		var brightest image.Point
		for y := range side / 3 {
			for x := range side {
				if at(x, y) > at(brightest.X, brightest.Y) {
					brightest = image.Pt(x, y)
				}
			}
		}
		if math.Hypot(float64(brightest.X-side/4), float64(brightest.Y-side/8)) > 6 || at(brightest.X, brightest.Y) < at(5, 5)+20 {
			t.Errorf("size %d: the source is at %v, with lightness %d on %d", size, brightest, at(brightest.X, brightest.Y), at(5, 5))
		}
	}
}

func TestBeamLeansEastAtAPositiveAngle(t *testing.T) {
	m := sky.NewImage(sky.Grid{Width: side, Height: side, Cell: sky.Arcsec})
	at := drawn(t, Panel{Image: m, Scale: Residual(1), Beam: sky.Beam{Major: 61 * sky.Arcsec, Minor: 15 * sky.Arcsec, PA: 45 * sky.Degree}})
	x, y := 8+37, side-8-38 // the middle of the box
	if upLeft, upRight := at(x-15, y-15), at(x+15, y-15); upLeft > 100 || upRight != 255 {
		t.Errorf("lightness is %d to the north-east and %d to the north-west", upLeft, upRight)
	}
}

func TestColoursAndTicksAgreeWithTheBar(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		high := math.Pow(10, rapid.Float64Range(-8, 5).Draw(t, "peak"))
		noise := high * math.Pow(10, rapid.Float64Range(-9, 1).Draw(t, "noise"))
		m := &sky.Image{Pix: []float32{float32(high), float32(math.NaN())}}
		for _, scale := range []Scale{Brightness(noise, m), Residual(noise), Uncertainty(m), Sidelobes(m)} {
			ticks := scale.ticks(1)
			if len(ticks) < 3 {
				t.Fatalf("%+v has ticks %v", scale, ticks)
			}
			for _, tick := range ticks {
				position := scale.position(tick)
				apart := int(scale.colours().of(float32(tick))) - int(scale.ramp.index(position))
				if position < -1e-9 || position > 1+1e-9 || apart*apart > 1 {
					t.Fatalf("%+v: %g lies at %g, %d colours from its own", scale, tick, position, apart)
				}
			}
		}
	})
}

func BenchmarkThreePanels(b *testing.B) {
	for _, size := range []int{256, 1024, 4096} {
		m, random := sky.NewImage(sky.Grid{Width: size, Height: size, Cell: sky.Arcsec}), rand.New(rand.NewPCG(1, 2))
		for i := range m.Pix {
			m.Pix[i] = float32(random.NormFloat64())
		}
		panel := Panel{Title: "Multi-scale CLEAN image", Note: "peak 1 Jy/beam", Image: m, Scale: Brightness(1, m), Per: "beam"}
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				if err := (Figure{Rows: [][]Panel{{panel, panel, panel}}}).WritePNG(io.Discard); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
