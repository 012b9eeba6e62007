// Command gpu times the network's forward pass, a training step and a whole
// sampling run on one GPU, beside PyTorch in eager mode.
//
//	go run ./bench/gpu -python ENV/bin/python -cuda-libraries ENV
package main

import (
	"flag"
	"fmt"
	"log"
	"time"

	"github.com/visage/visage/bench/internal/harness"
	"github.com/visage/visage/diffusion"
)

var (
	python    = flag.String("python", "python3", "interpreter that has PyTorch for CUDA")
	script    = flag.String("script", "bench/gpu/peer.py", "PyTorch's side; unet.py is in the folder above it")
	libraries = flag.String("cuda-libraries", "", "folder of NVIDIA's libraries")
	priorPath = flag.String("prior", diffusion.BuiltIn, "prior")
	size      = flag.Int("size", 1024, "side of the sampled images; a multiple of 64")
	samples   = flag.Int("samples", 64, "samples in a run")
	steps     = flag.Int("steps", 20, "noise levels")
	crop      = flag.Int("crop", 128, "side of a training scene")
	batch     = flag.Int("batch", 128, "scenes in a training step")
)

// Each time is the best of this many, after one that warms up.
const rounds = 2

// timings are in seconds.
type timings struct{ Forward, Training, Sampling float64 }

func main() {
	flag.Parse()
	log.SetFlags(0)
	prior := harness.Must(diffusion.LoadPrior(*priorPath))
	peer := harness.Must(startPeer()) // it imports PyTorch, and leaves the GPU alone until asked

	start := time.Now()
	d := harness.Must(diffusion.OpenDevice("cuda", *libraries))
	fmt.Printf("%s, opened in %.2f s; widths %v, blocks %v\n", d.Name(), time.Since(start).Seconds(), prior.Widths, prior.Blocks)
	w := newWorkload(&prior.Model, min(*samples, max(1, d.BatchPixels()/(*size**size))))
	harness.Check(peer.awaitReady())
	ours := timings{Forward: w.forward(d), Training: w.training(d), Sampling: w.sampling(d)}
	harness.Check(d.Close())
	fmt.Printf("visage's first sampling run, with any compiling, took %.2f s\n", w.firstRun)

	theirs := harness.Must(peer.run(prior, w))
	fmt.Printf("%s; its forward pass differs by %.1e of the rms\n\n", theirs.Version, theirs.Difference)
	fmt.Println("| Job | visage (ms) | PyTorch (ms) | Ratio |\n|---|---|---|---|")
	row := func(job string, ours, theirs float64) {
		fmt.Printf("| %s | %.2f | %.2f | %.1f |\n", job, 1e3*ours, 1e3*theirs, theirs/ours)
	}
	row(fmt.Sprintf("Forward pass, %d of %d²", w.shape.Batch, *size), ours.Forward, theirs.Forward)
	row(fmt.Sprintf("Training step, %d of %d²", *batch, *crop), ours.Training, theirs.Training)
	row(fmt.Sprintf("%d samples of %d², %d steps of %d iterations", *samples, *size, *steps, w.iterations), ours.Sampling, theirs.Sampling)
}
