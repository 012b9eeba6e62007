//go:build unix

package main

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

//go:embed peer.py
var peerScript string

// peerResult is what ducc0 made, and how long it took.
type peerResult struct {
	Version      string
	Grid, Degrid []timing
	dirty        []float32
	predicted    []complex64
}

func runPeer(ctx context.Context, python string, j job, w workload) (*peerResult, error) {
	folder, err := os.MkdirTemp("", "visage-bench")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(folder) }()

	var uvw []float64
	for _, row := range w.band.Rows {
		uvw = append(uvw, row.U, row.V, row.W)
	}
	for name, array := range map[string]any{"uvw": uvw, "freq": w.band.Freq, "vis": w.band.Vis, "weight": w.band.Weight, "model": w.model.Pix} {
		data, err := binary.Append(nil, binary.LittleEndian, array)
		if err != nil {
			return nil, err
		}
		if err := os.WriteFile(filepath.Join(folder, name), data, 0o600); err != nil {
			return nil, err
		}
	}
	settings, err := json.Marshal(j)
	if err != nil {
		return nil, err
	}
	command := exec.CommandContext(ctx, python, "-c", peerScript, folder, string(settings))
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("running ducc0 with %s: %w", python, err)
	}

	result := &peerResult{dirty: make([]float32, len(w.model.Pix)), predicted: make([]complex64, len(w.band.Vis))}
	for name, array := range map[string]any{"dirty": result.dirty, "predicted": result.predicted} {
		data, err := os.ReadFile(filepath.Join(folder, name))
		if err != nil {
			return nil, err
		}
		if err := binary.Read(bytes.NewReader(data), binary.LittleEndian, array); err != nil {
			return nil, err
		}
	}
	return result, json.Unmarshal(output, result)
}
