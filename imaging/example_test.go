package imaging_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/cmplx"
	"math/rand/v2"

	"github.com/visage/visage/imaging"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// The data are of 2 Jy, 10″ east of the phase centre. uvdata.Load reads real ones.
func ExampleRun() {
	random := rand.New(rand.NewPCG(1, 1))
	band := uvdata.Band{Freq: []float64{uvdata.SpeedOfLight}} // so metres are wavelengths
	for range 2000 {
		row := uvdata.Row{U: 2e4 * random.NormFloat64(), V: 2e4 * random.NormFloat64()}
		noise := complex(0.01*random.NormFloat64(), 0.01*random.NormFloat64())
		vis := cmplx.Rect(2, 2*math.Pi*row.U*float64(10*sky.Arcsec)) + noise
		band.Rows, band.Vis, band.Weight = append(band.Rows, row), append(band.Vis, complex64(vis)), append(band.Weight, 1e4)
	}

	settings := imaging.DefaultSettings()
	settings.Method, settings.Size, settings.Cell = "multiscale", 64, sky.Arcsec
	result, err := imaging.Run(context.Background(), &uvdata.Set{Bands: []uvdata.Band{band}}, settings, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f Jy/beam\n", result.Final().Image.At(32-10, 32))
	// Output: 2.00 Jy/beam
}
