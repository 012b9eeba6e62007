//go:build unix

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"

	"github.com/visage/visage/bench/internal/harness"
)

// peer is a running peer.py.
type peer struct {
	folder   harness.Folder
	command  *exec.Cmd
	requests io.WriteCloser
	answers  *bufio.Reader
}

func startPeer(ctx context.Context, s settings, w workload, noisy, clean []float32) (*peer, error) {
	folder, err := harness.NewFolder(harness.Arrays{"noisy": noisy, "clean": clean})
	if err != nil {
		return nil, err
	}
	p := &peer{folder: folder, command: exec.CommandContext(ctx, s.python, "bench/network/peer.py",
		s.prior, string(folder), strconv.Itoa(s.threads), w.work, strconv.Itoa(w.batch), strconv.Itoa(w.side))}
	// By default glibc gives each large tensor fresh pages, which slows PyTorch.
	p.command.Env = append(os.Environ(), "MALLOC_MMAP_MAX_=0", "MALLOC_TRIM_THRESHOLD_=8000000000")
	p.command.Stderr = os.Stderr
	requests, errIn := p.command.StdinPipe()
	answers, errOut := p.command.StdoutPipe()
	p.requests, p.answers = requests, bufio.NewReader(answers)
	if err = errors.Join(errIn, errOut); err == nil {
		err = p.command.Start()
	}
	if err != nil {
		folder.Remove()
		return nil, err
	}
	return p, nil
}

func (p *peer) run() (harness.Timing, error) {
	var t harness.Timing
	_, err := fmt.Fprintln(p.requests)
	if err == nil {
		_, err = fmt.Fscanln(p.answers, &t.Wall, &t.CPU)
	}
	if err != nil {
		return t, fmt.Errorf("the peer stopped (%w); give -python an interpreter that has PyTorch", err)
	}
	return t, nil
}

func (p *peer) stop() {
	_ = p.requests.Close()
	_ = p.command.Wait()
	p.folder.Remove()
}
