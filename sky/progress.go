package sky

// Progress hears how far a long call has come: done of total units of the
// named stage. It is called from one goroutine at a time. Nil is allowed.
type Progress func(stage string, done, total int)

// Report calls p unless it is nil.
func (p Progress) Report(stage string, done, total int) {
	if p != nil {
		p(stage, done, total)
	}
}
