//go:build !linux

package ffi

// StartWorkers does nothing: only Linux can set the stacks of a library's threads.
func StartWorkers() (done func()) { return func() {} }

// WorkerStack returns [ThreadStack].
func WorkerStack(int) int { return ThreadStack() }

// OnUsualStack calls f. No limit of the user's shrinks the stacks of Go's threads.
func OnUsualStack(f func()) { f() }

// LibraryAt returns "": it is needed only on Linux.
func LibraryAt(uintptr) string { return "" }
