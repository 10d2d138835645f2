package opencl

import (
	"errors"
	"fmt"
	"time"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
)

// An event is the cl_event of a marker.
type event struct {
	d      *device
	handle uintptr
}

func (s *stream) Record() (backend.Event, error) {
	e := &event{d: s.d}
	if err := s.d.call(&s.d.cl.enqueueMarker, s.queue, 0, 0, uintptr(unsafe.Pointer(&e.handle))); err != nil {
		return nil, err
	}
	if err := s.d.call(&s.d.cl.flush, s.queue); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

func (s *stream) Wait(e backend.Event) error {
	return s.d.call(&s.d.cl.enqueueBarrier, s.queue, 1, uintptr(unsafe.Pointer(&e.(*event).handle)), 0)
}

func (e *event) Done() (bool, error) {
	q := e.d.cl.getEventInfo.query(e.handle)
	state := status(q.number(eventCommandExecutionStatus)) // counts down to zero, or is an error
	switch {
	case q.err != nil:
		return false, e.failed(q.err)
	case state < 0:
		return false, e.failed(fmt.Errorf("queued work ended with %w", state))
	default:
		return state == 0, nil
	}
}

func (e *event) Wait() error {
	err := e.d.cl.waitForEvents.call(1, uintptr(unsafe.Pointer(&e.handle)))
	if err == nil {
		return nil
	}
	if _, cause := e.Done(); cause != nil {
		return cause
	}
	return e.failed(err)
}

// failed handles an error of work that was already queued. After any but running
// out of memory the context's state is undefined, so the device counts as lost.
func (e *event) failed(err error) error {
	if !errors.Is(err, backend.ErrOutOfMemory) && !errors.Is(err, backend.ErrDeviceLost) {
		e.d.lost.Store(true)
	}
	return e.d.judge(err)
}

func (e *event) Since(start backend.Event) (time.Duration, error) {
	from, err := start.(*event).time()
	if err != nil {
		return 0, err
	}
	to, err := e.time()
	return to - from, err
}

func (e *event) time() (time.Duration, error) {
	q := e.d.cl.getEventProfilingInfo.query(e.handle)
	t := q.number(profilingCommandEnd)
	return time.Duration(t), e.d.judge(q.err)
}

func (e *event) Close() error { return e.d.release(&e.d.cl.releaseEvent, e.handle) }
