// Package backend is the contract between package lockstep and the code that
// drives one kind of device. Only implementers need it.
//
// A backend is thin. Package lockstep checks every argument, lifetime and limit
// before it calls one, and does whatever can be done once for all of them:
// pooling and zeroing memory, staging transfers, choosing group shapes,
// splitting grids, reading faults and caching binaries. It promises that
//
//   - sizes are positive, and ranges and launches within their limits;
//   - an object is only ever passed to the [Device] that made it, or to a [Peer];
//   - Close is called once, after all queued work that uses the object has
//     finished, and on a Device only after everything it made is closed;
//   - the methods of one [Stream] are called one at a time, except Abort.
//
// Everything else may be called concurrently, and from any thread.
//
// The package imports nothing else of this module but internal/sealed.
package backend

import (
	"context"
	"log/slog"
	"time"
)

// A Backend finds and opens the devices of one driver.
type Backend interface {
	// Name returns the name that users open it by, such as "cuda".
	Name() string
	// Devices lists the devices in a stable order, the default first. If there
	// are none the error says why.
	Devices() ([]DeviceInfo, error)
	// Open opens the device at an index into Devices. A device may be open
	// several times at once.
	Open(index int, opts Options) (Device, error)
}

// Options are the settings for opening a device.
type Options struct {
	// Logger receives the driver's notifications. It is never nil.
	Logger *slog.Logger
	// Context, if not zero, is a context of the caller's to work in: a
	// CUcontext or cl_context. Closing the device leaves it alive.
	Context uintptr
	// GL, if not zero, is the OpenGL context that the device is to share with. A
	// device that cannot do so opens all the same.
	GL GLContext
	// Emulate asks for emulations that the device may not need. A backend that has none ignores it.
	Emulate Emulation
}

// A Device is an open device.
type Device interface {
	// Handle returns the driver's context, or zero if there is none.
	Handle() uintptr

	// Alloc returns size bytes of device memory, aligned to at least 16.
	Alloc(size int) (Buffer, error)
	// AllocHost returns size bytes of host memory, aligned to at least 16, that
	// the device's streams can transfer asynchronously.
	AllocHost(size int) (HostBuffer, error)
	// AdoptBuffer returns a Buffer for size bytes of the caller's device
	// memory. Closing it leaves that memory alive.
	AdoptBuffer(handle uintptr, size int) (Buffer, error)

	// NewStream returns a stream that never waits for another unless told to.
	NewStream() (Stream, error)
	// AdoptStream returns a Stream for one of the caller's, which zero may
	// name too if the driver has a default stream. Closing it leaves that alive.
	AdoptStream(handle uintptr) (Stream, error)

	// Lower returns the source that the device builds for Go kernels, with
	// Module set to m. Its other fields must hold all that affects the code
	// beyond [DeviceInfo.BinaryFormat], for they are the key to the cache.
	Lower(m Module) (Source, error)
	// Compiler returns the version of any compiler beyond the driver that builds
	// a language. A new one empties the cache, but leaves exported binaries good.
	Compiler(Language) string
	// Build builds a program. Source that the driver rejects gives a
	// [*BuildError], and a language that it lacks [ErrUnsupported].
	Build(ctx context.Context, src Source) (Program, error)

	Close() error
}

// A HostDevice is a Device that computes in the host's own memory. Its Buffers
// are also HostBuffers, and start at zero.
type HostDevice interface {
	Device
	// Wrap returns a Buffer that is mem itself.
	Wrap(mem []byte) Buffer
}

// A Buffer is a block of device memory.
type Buffer interface {
	// Handle returns the driver's name for it: a CUdeviceptr, a cl_mem or an address.
	Handle() uintptr
	Close() error
}

// A HostBuffer is a block of host memory.
type HostBuffer interface {
	Bytes() []byte
	Close() error
}

// A Stream is a queue of work that runs in order. Its methods queue the work
// and return. Offsets and sizes are in bytes, with no alignment unless stated.
type Stream interface {
	// Handle returns the driver's name for it: a CUstream or cl_command_queue.
	Handle() uintptr

	// Write and Read copy to and from the device. The slice is part of a HostBuffer
	// from AllocHost, or memory of Go's (see [Pinner]). It stays in place, and is
	// left alone, until the copy has run.
	Write(dst Buffer, offset int, src []byte) error
	Read(dst []byte, src Buffer, offset int) error
	// Copy copies rows of width bytes. The two sides share no byte, but may lie
	// in the same Buffer. Pitches mean nothing if there is one row.
	Copy(dst, src Region, width, rows int) error
	// Fill repeats a pattern of 1, 2 or 4 bytes, whose length divides offset
	// and size. It keeps no reference to pattern.
	Fill(dst Buffer, offset, size int, pattern []byte) error
	// Launch runs a kernel. It keeps no reference to l or its slices, and
	// should allocate nothing.
	Launch(k Kernel, l *Launch) error

	// Record returns an event that happens once the work queued so far is
	// finished, and makes sure that this work gets started.
	Record() (Event, error)
	// Wait holds back later work until e has happened.
	Wait(e Event) error
	// Abort drops the launches queued so far and stops the one that is running,
	// or returns [ErrUnsupported]. Other work runs, and events happen.
	Abort() error

	Close() error
}

// A Region is where the rows of a copy lie.
type Region struct {
	Buffer Buffer
	Offset int // of the first row
	Pitch  int // from the start of one row to the next; at least the width
}

// An Event is a point in a stream.
type Event interface {
	// Done reports whether the event has happened.
	Done() (bool, error)
	// Wait blocks until it has.
	Wait() error
	// Since returns the device's time from start to this event. Both have happened.
	Since(start Event) (time.Duration, error)
	// Close may be called before the event has happened, and while a stream
	// still waits for it, but not during another of its methods.
	Close() error
}
