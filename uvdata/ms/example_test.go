package ms_test

import (
	"context"
	"fmt"

	"github.com/visage/visage/uvdata"
	_ "github.com/visage/visage/uvdata/ms"
)

// A Measurement Set is a folder. An archive of one is recognised, and has to be unpacked.
func Example() {
	selection := uvdata.Selection{Field: "target", Options: uvdata.Options{Column: "DATA"}}
	_, err := uvdata.Load(context.Background(), "testdata/sets.tar.gz", selection, nil)
	fmt.Println(err)
	// Output: testdata/sets.tar.gz: it is a tar archive, from which visage reads no visibilities; unpack it with tar -xf, and give the Measurement Set's folder
}
