package ffi

// KeepSignals does nothing: Windows has no signal handlers to replace.
func KeepSignals() (restore func()) { return func() {} }
