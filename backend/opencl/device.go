package opencl

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/backend/internal/notify"
	"github.com/lockstep-go/lockstep/internal/ffi"
)

var notifications notify.Hub

// notifyCallback is the one callback of all contexts, which tells them apart by
// their user data.
var notifyCallback = sync.OnceValue(func() uintptr {
	return purego.NewCallback(func(text *byte, _, _, key uintptr) uintptr {
		notifications.Post(notify.Key(key), slog.LevelWarn, ffi.GoString(text))
		return 0
	})
})

// A device is an open device: a reference to a context.
type device struct {
	*hardware
	context      uintptr
	logger       *slog.Logger
	forced       backend.Emulation // what the user asked for
	subscription notify.Key
	// chores is a queue for mapping host memory, which must not wait for the
	// work of any stream.
	chores uintptr
	lost   atomic.Bool
	// glRefusal says why the context could not be made to share with OpenGL.
	glRefusal error
}

func (hw *hardware) Open(opts backend.Options) (backend.Device, error) {
	if hw.outdated {
		return nil, fmt.Errorf("%w: %s", backend.ErrUnsupported, hw.info.Unfit)
	}
	defer ffi.KeepSignals()()
	if hw.poclCPU() {
		defer ffi.StartWorkers()() // it can be set to stop its threads with the last context
	}
	d := &device{hardware: hw, logger: opts.Logger, forced: opts.Emulate, subscription: notifications.Subscribe(opts.Logger)}
	var err error
	if opts.Context != 0 {
		err = d.adoptContext(opts.Context)
	} else if opts.GL.Context != 0 {
		err = d.newGLContext(opts.GL)
	} else {
		err = d.newContext()
	}
	if err != nil {
		notifications.Unsubscribe(d.subscription)
		return nil, err
	}
	if d.chores, err = d.cl.createCommandQueue.create(d.context, d.id, 0); err != nil {
		return nil, errors.Join(err, d.releaseContext())
	}
	return d, nil
}

func (d *device) newContext() (err error) {
	properties := [...]uintptr{contextPlatform, d.platform, 0}
	d.context, err = d.cl.createContext.create(uintptr(unsafe.Pointer(&properties)),
		1, uintptr(unsafe.Pointer(&d.id)), notifyCallback(), uintptr(d.subscription))
	return err
}

func (d *device) adoptContext(context uintptr) error {
	q := d.cl.getContextInfo.query(context)
	devices := q.numbers(contextDevices)
	if q.err != nil {
		return q.err
	}
	if !slices.Contains(devices, int(d.id)) {
		return errors.New("the context belongs to another device")
	}
	d.context = context
	return d.cl.retainContext.call(context)
}

func (d *device) releaseContext() error {
	defer notifications.Unsubscribe(d.subscription)
	return d.release(&d.cl.releaseContext, d.context)
}

func (d *device) Handle() uintptr { return d.context }

func (d *device) Close() error {
	return errors.Join(d.release(&d.cl.releaseCommandQueue, d.chores), d.releaseContext())
}

// call calls f on the device's behalf.
//
//go:uintptrescapes
func (d *device) call(f *function, args ...uintptr) error { return d.judge(f.call(args...)) }

// judge records a lost device. After that a driver may return any status, so every
// later error is wrapped in ErrDeviceLost.
func (d *device) judge(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, backend.ErrDeviceLost):
		d.lost.Store(true)
	case d.lost.Load():
		return fmt.Errorf("%w: %w", backend.ErrDeviceLost, err)
	}
	return err
}

// release drops a reference to an object. On a lost device there is nothing
// left to free.
func (d *device) release(f *function, object uintptr) error {
	if err := d.call(f, object); !errors.Is(err, backend.ErrDeviceLost) {
		return err
	}
	return nil
}
