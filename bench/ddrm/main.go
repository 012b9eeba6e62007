// Command ddrm compares the default diffusion image with its CLEAN baseline,
// on real observations and on simulations of known skies.
//
//	go run ./bench/ddrm real ../shared/data/uvfits/3C273XC1.fits
//	go run ./bench/ddrm skies ../shared/data/skies/*
package main

import (
	"flag"
	"log"
	"path/filepath"
	"strings"

	"github.com/visage/visage/imaging"
	"github.com/visage/visage/imaging/report"
	"github.com/visage/visage/internal/atomicfile"
	"github.com/visage/visage/internal/options"
)

var (
	figures = flag.String("figures", "", "folder for a picture of each case")
	splits  = flag.Int("splits", 3, "real: how many random fifths of the baselines to hold out in turn")
	ratios  = flag.String("peak-over-noise", "30,300,3000", "skies: natural dirty peaks over the noise")
	preset  = flag.String("preset", "vla-b", "skies: the array")
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func main() {
	settings := imaging.DefaultSettings()
	for _, option := range options.Of(&settings) {
		flag.Func(option.Key, option.Help, option.Set)
	}
	flag.Parse()
	switch flag.Arg(0) {
	case "real":
		compareOnData(settings, flag.Args()[1:])
	case "skies":
		compareOnSkies(settings, flag.Args()[1:])
	default:
		log.Fatal("usage: ddrm [flags] real UVFITS... | ddrm [flags] skies FITS...")
	}
}

// both returns CLEAN's image and DDRM's, even if that was rejected.
func both(result *imaging.Result) (clean, ddrm *imaging.Reconstruction) {
	if result.Rejected != nil {
		log.Print("a DDRM image was rejected, and is scored all the same")
		return result.Final(), result.Rejected
	}
	return result.Reconstructions[0], result.Final()
}

func nameOf(path string) string {
	name, _, _ := strings.Cut(filepath.Base(path), ".")
	return name
}

func draw(name string, rows ...[]report.Panel) {
	if *figures != "" {
		check(atomicfile.Write(filepath.Join(*figures, name+".png"), true, report.Figure{Title: name, Rows: rows}.WritePNG))
	}
}
