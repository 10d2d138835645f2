// Package reuse resizes the slices that each launch fills again, without clearing them.
//
// The caller stores every field of an element in place. Appending a struct would build
// it on the stack and copy it, and the copy's wide loads wait for the narrow stores.
//
// It imports nothing of this module.
package reuse

import "slices"

// Extend adds an element with any contents to *s, and returns it.
func Extend[T any](s *[]T) *T {
	n := len(*s)
	if n == cap(*s) {
		*s = slices.Grow(*s, 1)
	}
	*s = (*s)[:n+1]
	return &(*s)[n]
}

// Resize gives *s the length n and any contents, and returns it.
func Resize[T any](s *[]T, n int) []T {
	if n > cap(*s) {
		*s = make([]T, n)
	}
	*s = (*s)[:n]
	return *s
}
