package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/visage/visage/sky"
)

// lineInterval is the least time between two plain lines on one stage.
const lineInterval = 10 * time.Second

// newProgress shows progress on the command's standard error: a bar on a
// terminal, plain lines elsewhere. Call finish, once or more, before printing
// anything else; progress may be used again after it.
func newProgress(cmd *cobra.Command) (progress sky.Progress, finish func()) {
	if quiet, _ := cmd.Flags().GetBool("quiet"); quiet {
		return nil, func() {}
	}
	out := cmd.ErrOrStderr()
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		display := &barDisplay{out: out, clocks: stageClocks{}}
		return display.report, display.finish
	}
	display := &lineDisplay{out: out, clocks: stageClocks{}, now: time.Now}
	return display.report, func() {}
}

// stageClock estimates a stage's time left. It counts from the first report,
// which need not be of zero: training can resume.
type stageClock struct {
	start, printed time.Time
	first, latest  int
}

// stageClocks keeps a clock for each stage, since stages may alternate.
type stageClocks map[string]*stageClock

// tick returns the stage's clock, started anew if the stage has begun again.
func (c stageClocks) tick(stage string, done int, now time.Time) *stageClock {
	clock := c[stage]
	if clock == nil {
		clock = &stageClock{start: now, first: done}
		c[stage] = clock
	} else if done < clock.latest {
		clock.start, clock.first = now, done
	}
	clock.latest = done
	return clock
}

// status gives the share done and the time left, as far as they are known.
func (c *stageClock) status(total int, now time.Time) string {
	if total <= 0 || c.latest <= c.first {
		return ""
	}
	left := float64(now.Sub(c.start)) * float64(max(0, total-c.latest)) / float64(c.latest-c.first)
	status := fmt.Sprintf(" %d%%", 100*min(c.latest, total)/total)
	if left := time.Duration(left).Round(time.Second); left > 0 {
		status += fmt.Sprintf(", %s left", left)
	}
	return status
}

// lineDisplay names each stage once, and then reports on those that last.
type lineDisplay struct {
	out    io.Writer
	clocks stageClocks
	now    func() time.Time
}

func (d *lineDisplay) report(stage string, done, total int) {
	now := d.now()
	if clock := d.clocks.tick(stage, done, now); now.Sub(clock.printed) >= lineInterval {
		clock.printed = now
		fmt.Fprintf(d.out, "%s ...%s\n", stage, clock.status(total, now))
	}
}
