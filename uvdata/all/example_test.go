package all_test

import (
	"context"
	"fmt"
	"log"

	"github.com/visage/visage/uvdata"
	_ "github.com/visage/visage/uvdata/all"
)

// The contents of a file, not its name, choose the reader.
func Example() {
	reader, format, err := uvdata.Open(context.Background(), "../../testdata/galaxy.uvfits", uvdata.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer reader.Close()
	fmt.Println(format, "with", len(reader.Layout().Stations), "stations")
	// Output: UVFITS with 27 stations
}
