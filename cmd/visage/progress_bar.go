package main

import (
	"io"
	"sync"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
)

// barSteps is the bar's length in its own units, whatever a stage counts in.
const barSteps = 1000

// barDisplay draws one bar, for the stage that reported last.
type barDisplay struct {
	out       io.Writer
	clocks    stageClocks
	container *mpb.Progress
	bar       *mpb.Bar

	mutex         sync.Mutex // mpb reads the labels from a goroutine of its own
	stage, status string
}

func (d *barDisplay) report(stage string, done, total int) {
	now := time.Now()
	status := d.clocks.tick(stage, done, now).status(total, now)
	d.mutex.Lock()
	d.stage, d.status = stage, status
	d.mutex.Unlock()
	if d.bar == nil {
		d.container = mpb.New(mpb.WithOutput(d.out), mpb.WithWidth(40))
		d.bar = d.container.AddBar(0, // a total of zero keeps a full bar from ending
			mpb.PrependDecorators(d.label(&d.stage)), mpb.AppendDecorators(d.label(&d.status)))
		d.bar.SetTotal(barSteps, false)
	}
	d.bar.SetCurrent(int64(barSteps * min(done, total) / max(total, 1)))
}

func (d *barDisplay) label(text *string) decor.Decorator {
	return decor.Any(func(decor.Statistics) string {
		d.mutex.Lock()
		defer d.mutex.Unlock()
		return *text
	}, decor.WC{W: 18, C: decor.DindentRight})
}

func (d *barDisplay) finish() {
	if d.bar != nil {
		d.bar.Abort(true)
		d.container.Wait()
		d.bar = nil
	}
}
