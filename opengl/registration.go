package opengl

import (
	"context"
	"fmt"
	"runtime"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/gl"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/memory"
	"github.com/lockstep-go/lockstep/internal/runtime/queue"
	"github.com/lockstep-go/lockstep/internal/runtime/transfer"
)

// errReleased is the error for the use of a buffer after its turn.
var errReleased = fmt.Errorf("the buffer is %w: it has gone back to OpenGL, and the next Acquire gives a new one", lockstep.ErrClosed)

// A registration is a buffer object whose memory a device's driver shares.
type registration struct {
	queues  *queue.Device
	context *gl.Context
	buffer  gl.Buffer
	driver  backend.GLBuffer
	last    queue.Mark // of the last release
}

// register shares the buffer object that get returns. It asks only if the device can share any.
func register(queues *queue.Device, c *gl.Context, get func() (gl.Buffer, error)) (*registration, error) {
	sharer, ok := queues.Driver.(backend.GLSharer)
	if !ok {
		return nil, errs.Unsupported("%s cannot share memory with OpenGL", queues.ID)
	}
	if err := queues.Timelines.Gate.Enter(); err != nil {
		return nil, err
	}
	defer queues.Timelines.Gate.Leave()
	b, err := get()
	if err != nil {
		return nil, err
	}
	driver, err := sharer.ShareGL(c.Handles, b.Name, b.Size)
	if err != nil {
		return nil, fmt.Errorf("%s cannot share memory with this OpenGL context: %w", queues.ID, err)
	}
	r := &registration{queues: queues, context: c, buffer: b, driver: driver}
	queues.Own(r)
	return r, nil
}

// Close unregisters the buffer object. Closing the device calls it on any thread, where
// a driver may refuse for want of the context.
func (r *registration) Close() error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err := r.driver.Close()
	if err != nil && r.context.CheckCurrent() != nil {
		return fmt.Errorf("%w, and buffer object %d is still shared: close its Buffer or Texture before the device: %w", ErrNotCurrent, r.buffer.Name, err)
	}
	return err
}

// acquire starts the device's turn, and returns the memory for it.
func (r *registration) acquire(h queue.Handle) (*memory.View, error) {
	if r.context.ShowShaderWrites(); !r.driver.Ordered() {
		r.context.Finish()
	}
	if err := h.After(r.last); err != nil {
		return nil, err
	}
	var mem backend.Buffer
	err := h.Submit(&queue.Command{Name: "Acquire", Work: queue.Direct(func(s backend.Stream) (err error) {
		mem, err = r.driver.Acquire(s)
		return err
	})})
	if err != nil {
		return nil, err
	}

	h.Context = context.Background() // the turn has begun, and must be seen through
	v := new(memory.View)
	if err := r.queues.Heap.Adopt(v, r.buffer.Size, func() (backend.Buffer, error) { return mem, nil }); err != nil {
		return nil, err // the device is being closed, which ends the turn
	}
	// As for any new buffer, other streams that use it wait for this.
	begin := &queue.Command{Name: "Acquire", Work: queue.Nothing{}, Accesses: []queue.Access{{View: v, Mode: queue.Writes | queue.Initialises}}}
	if err := h.Submit(begin); err != nil {
		return nil, errs.Join(err, r.release(h, v))
	}
	return v, nil
}

// verify returns the error that reading v would. It does not wait if there can be none,
// and the driver keeps OpenGL in order.
func (r *registration) verify(h queue.Handle, v *memory.View) error {
	if r.driver.Ordered() && !h.MaySpoil(v) {
		return nil
	}
	return transfer.Verify(h, v)
}

// drain does the waiting that release would, while that can still be cancelled.
func (r *registration) drain(h queue.Handle) error {
	if r.driver.Ordered() {
		return nil
	}
	return h.Mark().Wait(h.Context)
}

// release ends the device's turn with v. OpenGL's next commands come after all work on it.
func (r *registration) release(h queue.Handle, v *memory.View) error {
	h.Context = context.Background()
	v.Revoke(errReleased)
	if err := h.AfterUsers(v); err != nil {
		return err
	}
	err := h.Submit(&queue.Command{Name: "Release", Work: queue.Direct(r.driver.Release)})
	if r.last = h.Mark(); err != nil {
		return err
	}
	return r.drain(h)
}

// unregister waits for the work on the buffer object, and closes r. If it is acquired,
// v is its memory, which has been revoked.
func (r *registration) unregister(v *memory.View) error {
	gate := r.queues.Timelines.Gate
	if gate.Enter() != nil {
		return nil // closing the device has done it
	}
	defer gate.Leave()
	var marks []queue.Mark
	if r.last != (queue.Mark{}) {
		marks = append(marks, r.last)
	}
	if v != nil {
		marks = append(marks, r.queues.Users(v)...)
	}
	var failures []error
	for _, m := range marks {
		failures = append(failures, m.Wait(context.Background()))
	}
	r.queues.Disown(r)
	return errs.Join(append(failures, r.Close())...)
}
