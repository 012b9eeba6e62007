package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/visage/visage/internal/atomicfile"
)

// grace is how long work has to wind down after a signal, and training to save
// its state. It leaves half a second of the two that the docs promise.
const grace = 1500 * time.Millisecond

// interruptible returns a context that Ctrl-C or SIGTERM ends. If the program
// is still busy after the grace, or gets a second signal, it exits there and
// then, since one step on a large input can take far longer.
func interruptible() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		cancel()
		select {
		case <-signals:
		case <-time.After(grace):
		}
		atomicfile.Abort()
		os.Exit(reportInterruption())
	}()
	return ctx
}

func reportInterruption() (exitCode int) {
	fmt.Fprintln(os.Stderr, "visage: interrupted")
	return exitInterrupted
}
