// Package bridge lets packages opengl, linalg and cluster reach the runtime's objects behind those of
// package lockstep, which sets these variables. An argument or a result of type any is
// the lockstep type that the comment names.
//
// Of this module, it imports backend, and the runtime's memory and queue.
package bridge

import (
	"context"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/runtime/memory"
	"github.com/lockstep-go/lockstep/internal/runtime/queue"
)

var (
	// Queues returns the queues of a *Device, which may be nil.
	Queues func(device any) (*queue.Device, error)
	// Handle returns the handle of a *Stream, which may be nil, for a call that no graph can hold.
	Handle func(stream any, call string) (queue.Handle, error)
	// Waiting is Handle for a call with a context of its own.
	Waiting func(ctx context.Context, stream any) (queue.Handle, error)
	// View returns the view of an AnyBuffer, or nil if that is no buffer.
	View func(buffer any) *memory.View
	// Bytes returns a *Buffer[byte] of a *Device that is a view of all of v.
	Bytes func(device any, v *memory.View) any
	// ExactUnits returns those of the given matrix units that kernels get on the device of a
	// *Stream. It may wait for their test, and returns none if the stream's context ends first.
	ExactUnits func(stream any, units backend.Features) backend.Features
	// TakeTurns returns the OpenOption of one rank among several. For a name, which may be a list,
	// pick returns the rank's own, and how many ranks on the machine come before it at that one.
	TakeTurns func(pick func(names string) (name string, turn int)) any
	// OnGL returns the OpenOption that sets [backend.Options.GL].
	OnGL func(backend.GLContext) any
)
