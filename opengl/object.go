package opengl

import (
	"errors"
	"runtime"
	"sync"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/gl"
	"github.com/lockstep-go/lockstep/internal/runtime/bridge"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/queue"
)

// An object is what a [Buffer] and a [Texture] have in common: one of a context's
// objects, tied to a device.
type object struct {
	kind     string // for errors
	dev      *lockstep.Device
	queues   *queue.Device
	context  *gl.Context
	shared   *registration // nil if the object is copied
	fallback error         // why it is

	mu      sync.Mutex
	changed error // it lasts, since OpenGL may give the name to another object
	closed  bool
}

// newObject returns an object of the current context. The goroutine is locked to its thread.
func newObject(kind string, dev *lockstep.Device) (*object, error) {
	queues, err := bridge.Queues(dev)
	if err != nil {
		return nil, err
	}
	context, err := gl.Current()
	if err != nil {
		return nil, err
	}
	return &object{kind: kind, dev: dev, queues: queues, context: context}, nil
}

// share registers the buffer object that get returns, or notes why the object is copied.
func (o *object) share(get func() (gl.Buffer, error)) error {
	o.shared, o.fallback = register(o.queues, o.context, get)
	if errors.Is(o.fallback, lockstep.ErrClosed) || errors.Is(o.fallback, lockstep.ErrDeviceLost) {
		return o.fallback
	}
	if o.fallback != nil {
		o.queues.Timelines.Log.Info("an OpenGL object is copied, not shared", "because", o.fallback)
	}
	return nil
}

// do calls f with o locked, if that is open and its context is current.
func (o *object) do(f func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return errs.Closed(o.kind)
	}
	if err := o.context.CheckCurrent(); err != nil {
		return err
	}
	return f()
}

// doOn is do for work on a queue, which must be open and of the object's device.
func (o *object) doOn(h queue.Handle, f func() error) error {
	return o.do(func() error {
		if user := h.Queue.Device(); user != o.queues {
			return errs.OtherDevice(o.kind, o.queues.ID, user.ID)
		}
		if err := h.Check(new(queue.Command)); err != nil {
			return err
		}
		return f()
	})
}

// unchanged returns what check does, or the [ErrChanged] that it once did.
func (o *object) unchanged(check func() error) error {
	if o.changed != nil {
		return o.changed
	}
	err := check()
	if errors.Is(err, ErrChanged) {
		o.changed = err
	}
	return err
}

// close closes o with free, unless it is closed already.
func (o *object) close(free func() error) (err error) {
	refusal := o.do(func() error {
		o.closed, err = true, free()
		return nil
	})
	if errors.Is(refusal, ErrNotCurrent) {
		return refusal
	}
	return err
}
