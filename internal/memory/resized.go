package memory

import "slices"

// Resized returns a slice of length n with any contents, in the old one's memory if that is large enough.
func Resized[T any](old []T, n int) []T { return slices.Grow(old[:0], n)[:n] }
