// Package parallel has sums, searches, scans, compaction, histograms, sorts and top-k
// over buffers and their [Segments], exact sums, and the group-level pieces for
// users' own kernels.
//
// A float result depends on the data alone. Each function states its order of
// operations, and the scratch memory that it takes from the device's pool. The
// functions that take a context wait for the stream; the others only queue work.
//
// Of this module, the package imports only the root package, backend, kernel,
// job, floatfmt and fpmode.
package parallel

//go:generate go run github.com/lockstep-go/lockstep/internal/cmd/gen -library
