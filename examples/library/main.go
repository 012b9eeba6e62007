// Library images a file of visibilities: library INPUT PREFIX.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/visage/visage/imaging"
	"github.com/visage/visage/uvdata"
	_ "github.com/visage/visage/uvdata/all" // the file formats
)

func main() {
	ctx, input, prefix := context.Background(), os.Args[1], os.Args[2]
	data, err := uvdata.Load(ctx, input, uvdata.Selection{}, nil)
	if err != nil {
		log.Fatal(err)
	}
	settings := imaging.DefaultSettings()
	settings.Method = "multiscale"
	result, err := imaging.Run(ctx, data, settings, nil)
	if err != nil {
		log.Fatal(err)
	}
	products := imaging.Products{Inputs: []string{input}, Data: data, Settings: settings, Result: result}
	if err := products.Write(ctx, prefix, false); err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Final().Flux, "in a beam of", result.Beam, result.Warnings)
}
