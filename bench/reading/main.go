//go:build linux

// Command reading times uvdata.Load beside python-casacore and astropy, each run
// in a process of its own, and prints a table in Markdown.
//
//	go run ./bench/reading -python PYTHON large.ms large.uvfits
package main

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"
	"unsafe"

	"github.com/visage/visage/bench/internal/harness"
	"github.com/visage/visage/uvdata"
	_ "github.com/visage/visage/uvdata/all"
)

//go:embed peer.py
var peer string

// result is one process's report. Memory is in bytes.
type result struct {
	Reader        string
	Seconds, CPU  float64 // on the clock, and of user and system time
	Samples, Kept int
	peak          int // resident
}

func main() {
	python := flag.String("python", "python3", "an interpreter that has casacore and astropy")
	runs := flag.Int("runs", 5, "timed runs of each reader, after one that warms the page cache")
	once := flag.Bool("once", false, "load one file and print JSON, as each run does")
	flag.Parse()
	if flag.NArg() == 0 || *runs < 1 {
		log.Fatal("give Measurement Sets or UVFITS files of one field, and at least one run")
	}
	if ctx := context.Background(); *once {
		harness.Check(load(ctx, flag.Arg(0)))
	} else {
		harness.Check(compare(ctx, *python, *runs, flag.Args()))
	}
}

func load(ctx context.Context, path string) error {
	start := time.Now()
	set, err := uvdata.Load(ctx, path, uvdata.Selection{}, nil)
	if err != nil {
		return err
	}
	r := result{
		CPU:     harness.CPUSeconds(),
		Reader:  fmt.Sprintf("visage on %d of %d cores", runtime.GOMAXPROCS(0), runtime.NumCPU()),
		Seconds: time.Since(start).Seconds(), Samples: set.Counts.Usable + set.Counts.Dropped(),
	}
	for i, band := range set.Bands {
		if r.Kept += 8*len(band.Vis) + 4*len(band.Weight); i == 0 || !band.SharesRows(&set.Bands[i-1]) {
			r.Kept += len(band.Rows) * int(unsafe.Sizeof(uvdata.Row{}))
		}
	}
	return json.NewEncoder(os.Stdout).Encode(r)
}

func compare(ctx context.Context, python string, runs int, paths []string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	fmt.Println("| File | Reader | Seconds | CPU seconds | Speed over the peer | Kept, MB | Peak beyond that, MB |\n|---|---|--:|--:|--:|--:|--:|")
	for _, path := range paths {
		commands := [][]string{{python, "-c", peer, path}, {"env", "GOMAXPROCS=1", self, "-once", path}, {self, "-once", path}}
		results := make([][]result, len(commands))
		for range 1 + runs { // the readers take turns, so that they share any drift
			for i, command := range commands {
				r, err := measure(ctx, command)
				if err != nil {
					return err
				}
				if results[i] = append(results[i], r); r.Samples != results[0][0].Samples {
					return fmt.Errorf("%s: the readers found %d and %d samples", path, results[0][0].Samples, r.Samples)
				}
			}
		}
		for _, all := range results {
			r := summarise(all[1:])
			fmt.Printf("| %s | %s | %.3f | %.3f | %.1f× | %.0f | %.0f |\n", filepath.Base(path), r.Reader,
				r.Seconds, r.CPU, summarise(results[0][1:]).Seconds/r.Seconds, float64(r.Kept)/1e6, float64(r.peak-r.Kept)/1e6)
		}
	}
	return nil
}

func measure(ctx context.Context, command []string) (r result, err error) {
	process := exec.CommandContext(ctx, command[0], command[1:]...)
	process.Stderr = os.Stderr
	out, err := process.Output()
	if err != nil {
		return r, fmt.Errorf("%s: %w", command[0], err)
	}
	r.peak = 1024 * int(process.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	err = json.Unmarshal(out, &r)
	return r, err
}

// summarise returns the median time with the highest peak.
func summarise(results []result) result {
	slices.SortFunc(results, func(a, b result) int { return cmp.Compare(a.Seconds, b.Seconds) })
	median := results[len(results)/2]
	for _, r := range results {
		median.peak = max(median.peak, r.peak)
	}
	return median
}
