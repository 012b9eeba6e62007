// Package kernel holds the vector loops of reading. Each does the usual case for
// the first samples, possibly none, and leaves the rest to its caller's plain loop.
package kernel

//go:generate go run ./gen

// Step is the number of samples that a kernel takes at once.
const Step = 4
