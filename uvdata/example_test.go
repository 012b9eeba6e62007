package uvdata_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/visage/visage/uvdata"
)

// pointSource is a format of its own: a 1 Jy source in RR and LL, on two baselines.
type pointSource struct{}

func (pointSource) Layout() *uvdata.Layout {
	return &uvdata.Layout{
		Header: uvdata.Header{Fields: []uvdata.Field{{Name: "point"}}, Windows: []uvdata.Window{{Freq: []float64{1e9, 2e9, 3e9}}}},
		Setups: []uvdata.Setup{{Windows: []int{0}, Products: []uvdata.Product{uvdata.RR, uvdata.LL}}},
		Spans:  []uvdata.Span{{Rows: 2}},
	}
}

func (p pointSource) NewBlock() uvdata.Block { return p }
func (pointSource) Close() error             { return nil }

func (pointSource) Read(_ uvdata.Span, rows []uvdata.Row) error {
	copy(rows, []uvdata.Row{{U: 100, Station2: 1}, {V: 200, Station2: 2}})
	return nil
}

func (pointSource) Samples(_, _ int, _ []int, vis []complex64, weight []float32) {
	for i := range vis {
		vis[i], weight[i] = 1, 1
	}
}

func ExampleRegister() {
	uvdata.Register(uvdata.Format{
		Name:  "a point source",
		Match: func(path string) (bool, error) { return path == os.DevNull, nil },
		Open:  func(context.Context, string, uvdata.Options) (uvdata.Reader, error) { return pointSource{}, nil },
	})
	set, err := uvdata.Load(context.Background(), os.DevNull, uvdata.Selection{Channels: "1-2"}, nil)
	if err != nil {
		panic(err)
	}
	fmt.Println(set.Field.Name, set.Bands[0].Freq, set.Bands[0].Weight)
	// Output: point [2e+09 3e+09] [2 2 2 2]
}

func TestReadingStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := uvdata.Read(ctx, pointSource{}, uvdata.Selection{}, nil); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}
