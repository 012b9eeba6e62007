// Package harness is what the benchmarks share: giving up on an error, timing,
// and handing arrays to a peer.
package harness

import "log"

// Check ends the program if there is an error.
func Check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Must returns a value, unless its error ends the program.
func Must[T any](value T, err error) T {
	Check(err)
	return value
}
