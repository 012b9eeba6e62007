//go:build unix

// Command network times the prior's network on the processor beside the same
// network in PyTorch, and checks that both give the same numbers. It prints a
// table in Markdown. Run it from the root of the repository:
//
//	go run ./bench/network -python PYTHON
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"runtime"
	"time"

	"github.com/visage/visage/bench/internal/harness"
	"github.com/visage/visage/diffusion/unet"
	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/internal/device/cpu"
)

// agreement bounds the relative rms difference between the two sides. A
// gradient jumps where rounding tips a rectifier, so it differs the most.
const agreement = 2e-3

type settings struct {
	python, prior string
	threads, runs int
	clock         *harness.Clock
}

func main() {
	log.SetFlags(0)
	s := settings{clock: harness.ClockFlag()}
	flag.StringVar(&s.python, "python", "python3", "an interpreter that has PyTorch")
	flag.StringVar(&s.prior, "prior", "diffusion/weights/prior.safetensors", "the network")
	flag.IntVar(&s.threads, "threads", runtime.GOMAXPROCS(0), "for both sides")
	flag.IntVar(&s.runs, "runs", 15, "the number of runs behind each median")
	flag.Parse()
	if flag.NArg() != 0 || min(s.threads, s.runs) < 1 {
		log.Fatal("usage: network [flags], with threads and runs of at least 1")
	}
	runtime.GOMAXPROCS(s.threads)
	harness.Check(report(context.Background(), s))
}

func report(ctx context.Context, s settings) error {
	prior, err := unet.ReadFile(s.prior)
	if err != nil {
		return err
	}
	fmt.Printf("Widths %v, blocks %v, on %s. Medians of %d runs, in ms of %s time.\n\n", prior.Widths, prior.Blocks, cpu.New().Name(), s.runs, s.clock)
	fmt.Println("| Work | Batch | PyTorch | visage | Ratio | Difference |")
	fmt.Println("|---|---|--:|--:|--:|--:|")
	for _, w := range []workload{
		{forward, 4, 160}, {forward, 1, 256}, {forward, 4, 256}, {forward, 1, 512}, {training, 16, 64}, {training, 16, 128},
	} {
		if err := compare(ctx, s, &prior.Model, w); err != nil {
			return err
		}
	}
	fmt.Println("\nPyTorch runs in float32, channels last. The difference is the relative rms of the mean and deviation, or of the gradient.")
	return nil
}

// compare prints one row. The sides take turns, so that both meet the same machine.
func compare(ctx context.Context, s settings, model *unet.Model, w workload) error {
	arena := &device.Arena{Device: cpu.New()}
	defer arena.Free()
	noisy, clean := w.images()
	run, ours, err := w.prepare(arena, model, noisy, clean)
	if err != nil {
		return err
	}
	peer, err := startPeer(ctx, s, w, noisy, clean)
	if err != nil {
		return err
	}
	defer peer.stop()

	const turn = 5 // runs that count, after one that warms the caches
	sides := []func() (harness.Timing, error){peer.run, func() (harness.Timing, error) { return harness.Measure(run), nil }}
	var times [2][]harness.Timing
	for len(times[0]) < s.runs {
		for i, side := range sides {
			time.Sleep(300 * time.Millisecond) // OpenMP keeps a core spinning for 200 ms after its last work
			for k := range 1 + min(turn, s.runs-len(times[i])) {
				t, err := side()
				if err != nil {
					return err
				}
				if k > 0 {
					times[i] = append(times[i], t)
				}
			}
		}
	}
	theirs := make([]float32, len(ours)) // made before the peer's first timed run
	if err := peer.folder.Read(harness.Arrays{"result": theirs}); err != nil {
		return err
	}
	difference, peerTime, ourTime := relativeRMS(ours, theirs), s.clock.Median(times[0]), s.clock.Median(times[1])
	fmt.Printf("| %s | %d × %d² | %.1f | %.1f | %.2f× | %.1e |\n", w.work, w.batch, w.side, peerTime, ourTime, peerTime/ourTime, difference)
	if !(difference <= agreement) {
		return fmt.Errorf("the two sides differ by more than %g", agreement)
	}
	return nil
}

func relativeRMS(got, want []float32) float64 {
	var difference, size float64
	for i, w := range want {
		difference += math.Pow(float64(got[i])-float64(w), 2)
		size += math.Pow(float64(w), 2)
	}
	return math.Sqrt(difference / size)
}
