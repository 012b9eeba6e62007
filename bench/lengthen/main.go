// Command lengthen makes an observation by make_observation.py several times
// larger. It divides each integration, and observes the same sky with new noise.
//
//	go run ./bench/lengthen -times 10 OBS OUT.uvfits
package main

import (
	"context"
	"encoding/json"
	"flag"
	"io"
	"log"
	"math"
	"math/rand/v2"
	"os"

	"github.com/visage/visage/bench/internal/harness"
	"github.com/visage/visage/gridding"
	"github.com/visage/visage/internal/atomicfile"
	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
	"github.com/visage/visage/uvdata/uvfits"
)

// truth is OBS.json. Its angles are in arcseconds.
type truth struct {
	Size int
	Cell float64 `json:"cell_arcsec"`
	Sky  []struct{ East, North, Flux, FWHM float64 }
}

func main() {
	log.SetFlags(0)
	times := flag.Int("times", 10, "the number of integrations in place of each")
	flag.Parse()
	if flag.NArg() != 2 || *times < 1 {
		log.Fatal("usage: lengthen [-times N] OBS OUT.uvfits")
	}
	var t truth
	harness.Check(json.Unmarshal(harness.Must(os.ReadFile(flag.Arg(0)+".json")), &t))
	ctx, model := context.Background(), t.draw()
	set := harness.Must(uvdata.Load(ctx, flag.Arg(0)+".uvfits", uvdata.Selection{}, nil))
	band := &set.Bands[0]
	weight := band.Weight[0]
	band.Rows, band.Vis, band.Weight = divide(band.Rows, *times), nil, nil
	band.Vis = harness.Must(harness.Must(gridding.NewPlan(set.Bands, model.Grid, gridding.Options{Accuracy: gridding.BestAccuracy})).Predict(ctx, model))[0]
	band.Weight = make([]float32, len(band.Vis))
	sigma := 1 / math.Sqrt(float64(weight))
	parallel.Chunks(len(band.Vis), 1<<16, func(_, lo, hi int) {
		random := rand.New(rand.NewPCG(1, uint64(lo)))
		for i := lo; i < hi; i++ {
			band.Vis[i] += complex(float32(sigma*random.NormFloat64()), float32(sigma*random.NormFloat64()))
			band.Weight[i] = weight
		}
	})
	harness.Check(atomicfile.Write(flag.Arg(1), true, func(w io.Writer) error { return uvfits.Write(w, set) }))
}

func (t truth) draw() *sky.Image {
	model := sky.NewImage(sky.Grid{Width: t.Size, Height: t.Size, Cell: sky.Angle(t.Cell) * sky.Arcsec})
	for _, source := range t.Sky {
		x, y, fwhm := t.Size/2-int(math.Round(source.East/t.Cell)), t.Size/2+int(math.Round(source.North/t.Cell)), source.FWHM/t.Cell
		if fwhm == 0 {
			model.Row(y)[x] += float32(source.Flux)
			continue
		}
		peak, reach := source.Flux*4*math.Ln2/(math.Pi*fwhm*fwhm), int(2.5*fwhm)
		for dy := max(-reach, -y); dy <= min(reach, t.Size-1-y); dy++ {
			for dx := max(-reach, -x); dx <= min(reach, t.Size-1-x); dx++ {
				model.Row(y + dy)[x+dx] += float32(peak * math.Exp2(-4*float64(dx*dx+dy*dy)/(fwhm*fwhm)))
			}
		}
	}
	return model
}

// divide follows each baseline in a straight line to its next row. Every
// integration must have the same baselines, in the same order.
func divide(rows []uvdata.Row, times int) []uvdata.Row {
	baselines := 1
	for baselines < len(rows) && rows[baselines].Time == rows[0].Time {
		baselines++
	}
	divided := make([]uvdata.Row, 0, times*len(rows))
	for first := 0; first < len(rows); first += baselines {
		from := min(first, len(rows)-2*baselines) // the last one goes on as the one before it
		for k := range times {
			share := float64(k) / float64(times)
			for b, row := range rows[first:][:baselines] {
				a, z := rows[from+b], rows[from+baselines+b]
				row.U, row.V, row.W, row.Time = row.U+share*(z.U-a.U), row.V+share*(z.V-a.V), row.W+share*(z.W-a.W), row.Time+share*(z.Time-a.Time)
				divided = append(divided, row)
			}
		}
	}
	return divided
}
