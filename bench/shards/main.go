//go:build unix

// Command shards measures what splitting a job costs, and prints the table of
// docs/clusters.md. Run it from the top of the checkout, on an idle machine:
//
//	go run ./bench/shards [-visage PROGRAM] [-cpu]
//
// Each run has the whole machine, as it would have a node. A shard's time and a
// merge's are each a fixed part and a part for each unit, found from two sizes.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/visage/visage/bench/internal/harness"
)

// The jobs have many units, or few. The last column is for a job of large units on so many nodes.
const few, many, large, nodes = 2, 16, 800, 100

var (
	program = flag.String("visage", "", "the program to time (default: build one)")
	clock   = harness.ClockFlag()
)

func main() {
	flag.Parse()
	folder := harness.Must(os.MkdirTemp("", "visage-shards-"))
	defer func() { _ = os.RemoveAll(folder) }()
	if *program == "" {
		*program = filepath.Join(folder, "visage")
		seconds("go", "build", "-o", *program, "./cmd/visage")
	}
	line := filepath.Join(folder, "line.uvfits")
	visage("simulate", "testdata/galaxy.fits.gz", "-o", line, "--preset=vla-b", "--track=8h", "--integration=5min",
		fmt.Sprint("--channels=", many), "--peak-over-noise=500")
	var fields []string
	for i := range many {
		fields = append(fields, filepath.Join(folder, fmt.Sprint("field", i, ".uvfits")))
		harness.Check(os.WriteFile(fields[i], harness.Must(os.ReadFile("testdata/galaxy.uvfits")), 0o600))
	}

	fmt.Printf("| Split by | One run of %d | As one shard and a merge | Shard: fixed + each unit | Merge: fixed + each unit | %d units on %d nodes |\n", many, large, nodes)
	fmt.Println("|---|---|---|---|---|---|")
	row(folder, "samples", func(n int) []string { return []string{"testdata/galaxy.uvfits", fmt.Sprint("--samples=", n)} })
	row(folder, "planes", func(n int) []string {
		return []string{line, "--method=multiscale", "--channels-out=all", fmt.Sprint("--channels=0-", n-1)}
	})
	row(folder, "inputs", func(n int) []string { return append([]string{"--each", "--method=multiscale"}, fields[:n]...) })
}

// cost is a time that grows with the units, in seconds.
type cost struct{ fixed, unit float64 }

func between(ofFew, ofMany float64) cost {
	unit := max(0, ofMany-ofFew) / (many - few)
	return cost{max(0, ofFew-few*unit), unit}
}

func (c cost) of(units float64) float64 { return c.fixed + units*c.unit }

func (c cost) String() string { return fmt.Sprintf("%.2f + %.3f s", c.fixed, c.unit) }

func row(folder, unit string, job func(units int) []string) {
	image := func(name string, units int, more ...string) float64 {
		return visage(slices.Concat([]string{"image", "-o", filepath.Join(folder, unit+name), "--size=256", "--cell=1arcsec"}, job(units), more)...)
	}
	merge := func(name string) float64 { return visage("merge", filepath.Join(folder, unit+name)) }
	whole := image("whole", many)
	// The first shard finds nothing stored, as do all that start together.
	shard := between(image("first", many, fmt.Sprint("--shard=1/", many/few)), image("many", many, "--shard=1/1"))
	image("few", few, "--shard=1/1")
	merging := between(merge("few"), merge("many"))
	alone, split := whole+(large-many)*(shard.unit+merging.unit), shard.of(large/nodes)+merging.of(large)
	fmt.Printf("| %s | %.2f s | %.2f s | %v | %v | %.0f s in place of %.0f s: %.0f× |\n",
		unit, whole, shard.of(many)+merging.of(many), shard, merging, split, alone, alone/split)
}

func visage(args ...string) float64 { return seconds(*program, args...) }

func seconds(program string, args ...string) float64 {
	cmd, started := exec.CommandContext(context.Background(), program, args...), time.Now()
	if out, err := cmd.CombinedOutput(); err != nil {
		log.Fatalf("%s %s: %v\n%s", program, strings.Join(args, " "), err, out)
	}
	used := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	return clock.Seconds(harness.Timing{Wall: time.Since(started).Seconds(), CPU: used.Seconds()})
}
