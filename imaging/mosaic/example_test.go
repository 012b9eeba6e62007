package mosaic_test

import (
	"context"
	"fmt"
	"log"

	"github.com/visage/visage/gridding"
	"github.com/visage/visage/imaging/mosaic"
	"github.com/visage/visage/internal/mosaictest"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// A source of 2 Jy lies 20″ east of the middle of seven ALMA pointings.
func ExampleNewOperator() {
	ctx := context.Background()
	file := mosaictest.ALMA(mosaictest.Source{Offset: mosaictest.Offset{East: 20}, Jy: 2}).Observe()
	data, err := uvdata.Read(ctx, file, uvdata.Selection{Mosaic: true}, nil)
	if err != nil {
		log.Fatal(err)
	}
	operator, err := mosaic.NewOperator(ctx, data, sky.Grid{Width: 128, Height: 128, Cell: sky.Arcsec / 2}, gridding.Weighting{}, gridding.Options{})
	if err != nil {
		log.Fatal(err)
	}
	dirty, err := operator.Dirty(ctx)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f Jy/beam once corrected\n", dirty.At(24, 64)/operator.Response().At(24, 64))
	// Output: 2.00 Jy/beam once corrected
}
