//go:build unix

package main

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

// peer is a running peer.py.
type peer struct {
	folder   string
	command  *exec.Cmd
	requests io.WriteCloser
	answers  *bufio.Reader
}

func startPeer(ctx context.Context, s settings, w workload, noisy, clean []float32) (*peer, error) {
	folder, err := os.MkdirTemp("", "visage-bench")
	if err != nil {
		return nil, err
	}
	p := &peer{folder: folder, command: exec.CommandContext(ctx, s.python, "bench/network/peer.py",
		s.prior, folder, strconv.Itoa(s.threads), w.work, strconv.Itoa(w.batch), strconv.Itoa(w.side))}
	// By default glibc gives each large tensor fresh pages, which slows PyTorch.
	p.command.Env = append(os.Environ(), "MALLOC_MMAP_MAX_=0", "MALLOC_TRIM_THRESHOLD_=8000000000")
	p.command.Stderr = os.Stderr
	requests, errIn := p.command.StdinPipe()
	answers, errOut := p.command.StdoutPipe()
	p.requests, p.answers = requests, bufio.NewReader(answers)
	if err = errors.Join(errIn, errOut, p.write("noisy", noisy), p.write("clean", clean)); err == nil {
		err = p.command.Start()
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(folder))
	}
	return p, nil
}

func (p *peer) write(name string, values []float32) error {
	data, err := binary.Append(nil, binary.LittleEndian, values)
	return errors.Join(err, os.WriteFile(filepath.Join(p.folder, name), data, 0o600))
}

func (p *peer) run() (timing, error) {
	var t timing
	_, err := fmt.Fprintln(p.requests)
	if err == nil {
		_, err = fmt.Fscanln(p.answers, &t.wall, &t.cpu)
	}
	if err != nil {
		return t, fmt.Errorf("the peer stopped (%w); give -python an interpreter that has PyTorch", err)
	}
	return t, nil
}

// result reads the n numbers that the peer made before its first timed run.
func (p *peer) result(n int) ([]float32, error) {
	data, err := os.ReadFile(filepath.Join(p.folder, "result"))
	if err != nil {
		return nil, err
	}
	values := make([]float32, n)
	_, err = binary.Decode(data, binary.LittleEndian, values)
	return values, err
}

func (p *peer) stop() {
	_ = p.requests.Close()
	_ = p.command.Wait()
	_ = os.RemoveAll(p.folder)
}
