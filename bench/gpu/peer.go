package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"

	"github.com/visage/visage/bench/internal/harness"
	"github.com/visage/visage/diffusion/unet"
)

// peer is peer.py. It prints a line when it is ready, reads a job, and prints a result.
type peer struct {
	command *exec.Cmd
	input   io.Writer
	output  *bufio.Reader
}

type peerResult struct {
	timings
	Version    string
	Difference float64
}

func startPeer() (*peer, error) {
	command := exec.CommandContext(context.Background(), *python, *script)
	command.Stderr = os.Stderr
	input, inputErr := command.StdinPipe()
	output, outputErr := command.StdoutPipe()
	return &peer{command, input, bufio.NewReader(output)}, errors.Join(inputErr, outputErr, command.Start())
}

func (p *peer) awaitReady() error {
	if _, err := p.output.ReadString('\n'); err != nil {
		return fmt.Errorf("%s %s did not start: %w", *python, *script, p.command.Wait())
	}
	return nil
}

func (p *peer) run(prior *unet.File, w *workload) (result peerResult, err error) {
	var stored bytes.Buffer
	if err := prior.Write(&stored); err != nil {
		return result, err
	}
	folder, err := harness.NewFolder(harness.Arrays{
		"prior.safetensors": stored.Bytes(), "dirty": w.data.Residual.Pix, "psf": w.data.PSF.Pix, "denoised": w.denoised,
	})
	if err != nil {
		return result, err
	}
	defer folder.Remove()
	job := map[string]any{
		"folder": folder, "rounds": rounds, "size": *size, "samples": *samples, "at_once": w.shape.Batch,
		"steps": *steps, "iterations": w.iterations, "crop": *crop, "batch": *batch,
	}
	if err := errors.Join(json.NewEncoder(p.input).Encode(job), json.NewDecoder(p.output).Decode(&result), p.command.Wait()); err != nil {
		return result, fmt.Errorf("running PyTorch: %w", err)
	}
	return result, nil
}
