// Command quality prints the tables of docs/quality.md: a diffusion method
// beside CLEAN, on real data, on known skies and on controls.
//
//	go run ./bench/quality real ../shared/data/uvfits/3C273XC1.fits ../shared/data/ms/alma_hd142527*
//	go run ./bench/quality -cache out/wsclean skies ../shared/data/skies/*
//	go run ./bench/quality controls
//	go run ./bench/quality cells ../shared/data/skies/*
//
// Each key of visage image is a flag too, and comes before the table's name.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/visage/visage/imaging"
	"github.com/visage/visage/imaging/report"
	"github.com/visage/visage/internal/atomicfile"
	"github.com/visage/visage/internal/options"
)

var (
	figures = flag.String("figures", "", "folder for a picture of each case")
	presets = flag.String("preset", "", "the arrays, with commas; each table has its own default")
	ratios  = flag.String("peak-over-noise", "", "natural dirty peaks over the noise, with commas; each table has its own default")
	side    = flag.Int("side", 0, "pixels a side of the true sky; each table has its own default")
	every   = flag.Int("every", 1, "skies, cells: take every n-th plane of a cube")
	splits  = flag.Int("splits", 3, "real: how many random fifths of the baselines to hold out in turn")
	seeds   = flag.Int("seeds", 4, "controls: observations of noise with each array")
	cache   = flag.String("cache", "out/wsclean", "skies: folder that keeps WSClean's images; empty leaves WSClean out")
	python  = flag.String("python", "/usr/bin/python3", "skies: an interpreter that has astropy and casacore")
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
	log.SetFlags(0)
	settings := imaging.DefaultSettings()
	for _, option := range options.Of(&settings) {
		flag.Func(option.Key, option.Help, option.Set)
	}
	flag.Parse()
	if !settings.Diffusion() {
		log.Fatalf("-method must be one of %s", strings.Join(imaging.DiffusionMethods(), ", "))
	}
	switch table, files := flag.Arg(0), flag.NArg()-1; {
	case table == "real" && files > 0:
		compareOnData(settings, flag.Args()[1:])
	case table == "skies" && files > 0:
		compareOnSkies(settings, flag.Args()[1:])
	case table == "cells" && files > 0:
		compareCells(settings, flag.Args()[1:])
	case table == "controls" && files == 0:
		printNoiseControls(settings)
		printDiscControls(settings)
	default:
		log.Fatal("usage: quality [flags] real DATA... | skies FITS... | cells FITS... | controls")
	}
}

func chosenPresets(otherwise string) []string { return strings.Split(cmp.Or(*presets, otherwise), ",") }

func chosenRatios(otherwise string) (list []float64) {
	for word := range strings.SplitSeq(cmp.Or(*ratios, otherwise), ",") {
		list = append(list, must(strconv.ParseFloat(word, 64)))
	}
	return list
}

func titleOf(s imaging.Settings) string { return (&imaging.Reconstruction{Method: s.Method}).Title() }

func nameOf(path string) string {
	name, _, _ := strings.Cut(filepath.Base(path), ".")
	return name
}

// printHead starts a Markdown table.
func printHead(columns ...string) {
	fmt.Printf("| %s |\n|%s\n", strings.Join(columns, " | "), strings.Repeat("---|", len(columns)))
}

func draw(name string, rows ...[]report.Panel) {
	if *figures != "" {
		check(atomicfile.Write(filepath.Join(*figures, name+".png"), true, report.Figure{Title: name, Rows: rows}.WritePNG))
	}
}
