package imaging

import "context"

// A method deconvolves a job. It makes each of its images with job.reconstruct,
// which adds it to the result; the last one is the method's answer.
type method func(ctx context.Context, j *job) error

// methods holds the values of Settings.Method. The file of each method adds it
// with register.
var methods = map[string]method{}

func register(name string, m method) { methods[name] = m }

func init() {
	register("dirty", func(context.Context, *job) error { return nil })
}
