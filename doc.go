// Package lockstep runs kernels written in Go on CUDA, OpenCL and the CPU, with
// the same bits on all of them.
//
// [Open] a device and take its [Stream], a queue of work that runs in order.
// [Upload] data into a [Buffer], call the launcher that "lockstep gen" wrote
// for a kernel, and [Download] the result. [Device.Build] makes kernels from
// text at run time, hand-written OpenCL C, PTX and CUDA C++ too.
//
// Every object is safe for concurrent use, and may be closed more than once and
// while queued work still needs it. Closing a device closes all that it made.
//
// The CPU backend is always linked. The build tags cuda and opencl add the
// others, which need neither cgo nor a toolkit.
//
// The package is the API alone. It imports the backends, the registry, and the
// packages under internal/runtime, which do the work.
package lockstep

import _ "github.com/lockstep-go/lockstep/backend/cpu" // registers itself
