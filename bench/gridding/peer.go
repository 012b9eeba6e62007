//go:build unix

package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/visage/visage/bench/internal/harness"
)

//go:embed peer.py
var peerScript string

// peerResult is what ducc0 made, and how long it took.
type peerResult struct {
	Version      string
	Grid, Degrid []harness.Timing
	dirty        []float32
	predicted    []complex64
}

func runPeer(ctx context.Context, python string, j job, w workload) (*peerResult, error) {
	var uvw []float64
	for _, row := range w.band.Rows {
		uvw = append(uvw, row.U, row.V, row.W)
	}
	folder, err := harness.NewFolder(harness.Arrays{"uvw": uvw, "freq": w.band.Freq, "vis": w.band.Vis, "weight": w.band.Weight, "model": w.model.Pix})
	if err != nil {
		return nil, err
	}
	defer folder.Remove()
	settings, err := json.Marshal(j)
	if err != nil {
		return nil, err
	}
	command := exec.CommandContext(ctx, python, "-c", peerScript, string(folder), string(settings))
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("running ducc0 with %s: %w", python, err)
	}

	result := &peerResult{dirty: make([]float32, len(w.model.Pix)), predicted: make([]complex64, len(w.band.Vis))}
	return result, errors.Join(folder.Read(harness.Arrays{"dirty": result.dirty, "predicted": result.predicted}), json.Unmarshal(output, result))
}
