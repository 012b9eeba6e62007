// Library images a file of visibilities: library INPUT PREFIX.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/visage/visage/imaging"
	_ "github.com/visage/visage/uvdata/all" // the file formats
)

func main() {
	order := imaging.Order{Inputs: os.Args[1:2], Settings: imaging.DefaultSettings()}
	order.Settings.Method = "multiscale"
	outcome, err := imaging.Image(context.Background(), order, os.Args[2], false, nil)
	if err != nil {
		log.Fatal(err)
	}
	result := outcome.Products.Result
	fmt.Println(result.Final().Flux, "in a beam of", result.Beam, outcome.Warnings)
}
