package cpu

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/internal/parallel"
)

// A kernel call is a few stages of independent jobs, which run at once or are
// recorded. So only jobs may read the numbers in a buffer. In a recording the
// cores stay awake from stage to stage: waking one takes as long as many a stage.

// patience is how long a core spins for the end of a stage before it sleeps.
const patience = 200 * time.Microsecond

type stage struct {
	jobs int
	job  func(i int, w *worker)

	taken, done atomic.Int64
	finished    sync.WaitGroup
}

// program is a recording: runs of stages, and calls that use the cores themselves.
type program struct {
	steps []func()
	open  []*stage // the stages after the last step
}

func (p *processor) Record(body func()) (device.Program, error) {
	r, outer := &program{}, p.recording
	p.recording = r
	defer func() { p.recording = outer }()
	body()
	p.closeStages()
	return r, nil
}

func (r *program) Run() {
	for _, step := range r.steps {
		step()
	}
}

func (r *program) Free() { r.steps = nil }

// spread adds a stage of n jobs.
func (p *processor) spread(n int, job func(i int, w *worker)) {
	if r := p.recording; r != nil {
		r.open = append(r.open, &stage{jobs: n, job: job})
		return
	}
	p.hire()
	parallel.For(n, func(id, i int) { job(i, p.workers[id]) })
}

// then adds a stage of one job.
func (p *processor) then(job func()) { p.spread(1, func(int, *worker) { job() }) }

// alone adds a call that spreads its own work over the cores.
func (p *processor) alone(call func()) {
	if p.recording == nil {
		call()
		return
	}
	p.closeStages()
	p.recording.steps = append(p.recording.steps, call)
}

func (p *processor) hire() {
	for len(p.workers) < parallel.Workers() {
		p.workers = append(p.workers, &worker{})
	}
}

// closeStages turns the recording's open stages into one step.
func (p *processor) closeStages() {
	r := p.recording
	stages := r.open
	if len(stages) == 0 {
		return
	}
	work := func(id, _ int) {
		for _, s := range stages {
			s.join(p.workers[id])
		}
	}
	r.open, r.steps = nil, append(r.steps, func() {
		for _, s := range stages {
			s.taken.Store(0)
			s.done.Store(0)
			s.finished.Add(s.jobs)
		}
		p.hire()
		parallel.For(parallel.Workers(), work)
	})
}

// join takes jobs until none is left, and waits until all are done. It waits
// for jobs and not for cores, so a core that starts late holds nobody up.
func (s *stage) join(w *worker) {
	for i := int(s.taken.Add(1)) - 1; i < s.jobs; i = int(s.taken.Add(1)) - 1 {
		s.job(i, w)
		s.finished.Done()
		s.done.Add(1)
	}
	for start := time.Now(); int(s.done.Load()) < s.jobs; {
		if time.Since(start) > patience {
			s.finished.Wait()
			return
		}
	}
}
