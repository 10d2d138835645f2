package cuda

import (
	"cmp"
	"errors"
	"log/slog"
	"runtime"
	"strings"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/backend/internal/notify"
	"github.com/lockstep-go/lockstep/internal/ffi"
)

var notifications notify.Hub

// notifyCallback receives the driver's log, which belongs to the process and so
// goes to every open device.
var notifyCallback = sync.OnceValue(func() uintptr {
	return purego.NewCallback(func(_ uintptr, cudaLevel int32, text *byte, length int) uintptr {
		message, level := strings.TrimSpace(ffi.Text(unsafe.Slice(text, length))), slog.LevelInfo
		switch {
		case strings.Contains(message, "paramIndex") || strings.Contains(message, "cuFuncGetParamInfo"):
			level = slog.LevelDebug // describeParams counts by asking for one too many
		case cudaLevel == logLevelError:
			level = slog.LevelWarn
		}
		notifications.Broadcast(level, message)
		return 0
	})
})

func forwardLogs(cu *api) error {
	if !cu.logsRegisterCallback.Exists() {
		return nil
	}
	var handle uintptr
	return cu.logsRegisterCallback.call(notifyCallback(), 0, uintptr(unsafe.Pointer(&handle)))
}

// A device is an open device: a reference to its primary context, which the
// CUDA runtime and the libraries on top of it use too, or a context of the
// caller's.
type device struct {
	*hardware
	context      uintptr
	primary      bool
	logger       *slog.Logger
	subscription notify.Key
	peers        sync.Map // the contexts that connect has tried
}

func (hw *hardware) Open(opts backend.Options) (backend.Device, error) {
	defer ffi.KeepSignals()()
	d := &device{hardware: hw, logger: opts.Logger, subscription: notifications.Subscribe(opts.Logger)}
	var err error
	if opts.Context != 0 {
		err = d.adoptContext(opts.Context)
	} else {
		err = d.newContext()
	}
	if err != nil {
		notifications.Unsubscribe(d.subscription)
		return nil, err
	}
	return d, nil
}

func (d *device) newContext() error {
	d.primary = true
	return d.cu.primaryCtxRetain.call(uintptr(unsafe.Pointer(&d.context)), d.id)
}

func (d *device) adoptContext(context uintptr) error {
	d.context = context
	var id uintptr
	if err := d.call(&d.cu.ctxGetDevice, uintptr(unsafe.Pointer(&id))); err != nil {
		return err
	}
	if id != d.id {
		return errors.New("the context belongs to another device")
	}
	return nil
}

func (d *device) Handle() uintptr { return d.context }

func (d *device) Close() error {
	defer notifications.Unsubscribe(d.subscription)
	if !d.primary {
		return nil
	}
	return unlessLost(d.cu.primaryCtxRelease.call(d.id))
}

// call calls f in the device's context.
//
//go:uintptrescapes
func (d *device) call(f *function, args ...uintptr) error { return d.callIn(new(frame), f, args) }

// A frame is heap memory for the calls that switch contexts. A caller that
// keeps one allocates nothing.
type frame struct {
	word    [1]uintptr
	current uintptr
}

func (fr *frame) call(f *function, arg uintptr) error {
	fr.word[0] = arg
	err := f.call(fr.word[:]...)
	runtime.KeepAlive(fr) // arg may be the address of fr.current
	return err
}

// callIn is call with the caller's frame. A context is current to an OS thread, so
// the goroutine is locked to its thread for the call. If another context was
// current, it is restored afterwards.
func (d *device) callIn(fr *frame, f *function, args []uintptr) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	current := uintptr(unsafe.Pointer(&fr.current))
	if err := fr.call(&d.cu.ctxGetCurrent, current); err != nil {
		return err
	}
	switch {
	case fr.current == d.context:
	case fr.current == 0 && d.primary:
		// A primary context's handle stays valid, so leave it current for the next call.
		if err := fr.call(&d.cu.ctxSetCurrent, d.context); err != nil {
			return err
		}
	default:
		if err := fr.call(&d.cu.ctxPushCurrent, d.context); err != nil {
			return err
		}
		err := f.call(args...)
		return cmp.Or(fr.call(&d.cu.ctxPopCurrent, current), err)
	}
	return f.call(args...)
}

// release frees an object.
func (d *device) release(f *function, object uintptr) error { return unlessLost(d.call(f, object)) }

// unlessLost drops the error of freeing something on a lost device, where
// nothing is left to free.
func unlessLost(err error) error {
	if errors.Is(err, backend.ErrDeviceLost) {
		return nil
	}
	return err
}
