// Package randkernel checks every device against the Go compiler, on random
// kernels. Package grammar writes a kernel from a seed, package twin runs it as
// native Go, and [Run] runs it on a device. Both must give the same bytes, or
// the same faulting thread and line.
//
// A plain "go test" checks a small batch. For a larger one, on the devices in
// LOCKSTEP_TEST_DEVICES or else on all:
//
//	go test -tags cuda,opencl ./internal/testing/randkernel -run Agree -timeout 0 -v -seeds 1-20000
//
// Compiling twins takes most of that time. With -record FILE their outcomes are
// added to a file, and those already in it are not worked out again. So a test
// binary and that file need no Go. Drivers compile one program at a time, so
// give each core a process with a range of seeds.
//
// With -reduce 1m, the test spends up to a minute on shrinking each kernel that
// disagrees, and prints the result. Add that to found_kernel.go, among the
// language cases of package conformance. If a kernel ends the process instead,
// -program 1 names it. With -parting, only the seeds are taken whose kernels have
// subgroups that go their own ways.
//
// Three tests measure what a run is worth, and take -seeds too.
// TestValuesReachTheOutput makes single values in kernels wrong,
// TestValuesDoNotDecay counts zeros and NaNs, and TestPlantedFaultsAreCaught
// makes the compiler's output wrong.
//
// Package neighbours writes kernels of another kind, for the passes that merge a
// GPU's accesses. TestGPUsAgreeOnNeighbours takes -seeds too. So do
// TestVariantsKeepLoops and TestDevicesAgreeOnLoops, whose kernels come from package
// loops, for the passes that move loads and checks.
//
// Random kernels do not print, use neither Define nor package vec, and pass no view
// to a function of their own.
//
// Only tests import this package, and it may import any other.
package randkernel
