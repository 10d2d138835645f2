// Package cluster runs one program on many machines, with the same bits on any number
// of ranks and any mix of devices. MPI starts the ranks and carries their messages. It
// is loaded at run time, and a program that is started plainly is one rank and needs none.
//
// [Run] gives each rank a [Comm]. Most functions are collective: all ranks must make
// the same such calls, in the same order. Each waits for its stream, and for nothing on
// any other, so kernels on another stream run meanwhile.
//
// A rank's share of an array is a buffer with some consecutive elements of it. The whole
// array is the shares in the order of the ranks, and any of them may be empty.
//
// An error on one rank fails the job: the calls of all ranks then return a [*RankError].
// That includes a kernel's fault, a cancelled context, and ranks that disagree about a call.
//
// Of this module, the package imports the root package, kernel, kernelsrc/parallel, job, hostmem,
// the runtime's bridge, its launch for the layout of types, and its own internal packages.
package cluster

//go:generate go run github.com/lockstep-go/lockstep/internal/cmd/gen -library
