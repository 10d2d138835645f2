package cuda

import (
	"errors"
	"runtime"
	"time"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
)

// An event is a CUevent.
type event struct {
	d      *device
	handle uintptr
}

func (s *stream) Record() (backend.Event, error) {
	e := &event{d: s.d}
	if err := s.d.call(&s.d.cu.eventCreate, uintptr(unsafe.Pointer(&e.handle)), 0); err != nil {
		return nil, err
	}
	err := s.d.call(&s.d.cu.eventRecord, e.handle, s.handle)
	if err == nil && runtime.GOOS == "windows" {
		_, err = e.Done() // the driver holds work back there until it is asked about it
	}
	if err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

func (s *stream) Wait(e backend.Event) error {
	return s.d.call(&s.d.cu.streamWaitEvent, s.handle, e.(*event).handle, 0)
}

func (e *event) Done() (bool, error) {
	err := e.d.call(&e.d.cu.eventQuery, e.handle)
	if errors.Is(err, errNotReady) {
		return false, nil
	}
	return err == nil, err
}

func (e *event) Wait() error { return e.d.call(&e.d.cu.eventSynchronize, e.handle) }

func (e *event) Since(start backend.Event) (time.Duration, error) {
	var milliseconds float32
	err := e.d.call(&e.d.cu.eventElapsedTime, uintptr(unsafe.Pointer(&milliseconds)), start.(*event).handle, e.handle)
	return time.Duration(float64(milliseconds) * float64(time.Millisecond)), err
}

func (e *event) Close() error { return e.d.release(&e.d.cu.eventDestroy, e.handle) }
