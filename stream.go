package lockstep

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/lockstep-go/lockstep/backend"
)

// A Stream is a queue of work that runs in order, while the caller goes on.
// Work on different streams is ordered only by [Stream.Wait].
//
// A call that queues work blocks only if about a thousand operations, or 32 MiB
// of writes, are already waiting.
type Stream struct {
	dev    *Device
	driver backend.Stream
	races  raceFinder // driver, if it is one

	// Work is numbered as it is queued; see timeline.go.
	done      atomic.Int64 // all work up to here has finished
	abandoned atomic.Int64 // the last that a cancelled wait was for

	mu      sync.Mutex // guards what follows, and the calls to driver
	queued  int64
	paced   int64   // queued, when the caller was last held to the window
	marks   []*mark // those after done, in order
	closed  bool
	exposed bool // foreign code may queue work too

	record      backend.Buffer                // where kernels note a fault
	launches    uint32                        // the last backend.BlockLaunch
	suspects    map[uint32]*backend.Signature // the kernels launched since record was last read, by ID
	lastSuspect *backend.Signature
	reports     []report
	fault       error // the first that no wait has returned
	faultAt     int64
	legacies    []*legacy // from the events that s waits for, in order
	bequeathed  []*legacy // to other streams

	launch backend.Launch // reused, so that launching allocates nothing
	block  []byte
	places places

	delivering sync.Mutex // keeps reports in order
	aborting   sync.Mutex // keeps driver open during Abort, which must not wait for mu
	freed      bool
	closing    sync.Once
}

// Stream returns the device's default stream, which lives as long as it does.
func (d *Device) Stream() *Stream {
	if d == nil {
		return nil
	}
	return d.stream
}

// NewStream returns a stream whose work can overlap that of the others.
func (d *Device) NewStream() (*Stream, error) {
	return d.newStream(backend.Device.NewStream, false)
}

// AdoptStream returns a Stream that queues its work on the caller's CUstream or
// in-order cl_command_queue, which must outlive it. Closing it leaves that alive.
func (d *Device) AdoptStream(handle uintptr) (*Stream, error) {
	return d.newStream(func(b backend.Device) (backend.Stream, error) { return b.AdoptStream(handle) }, true)
}

func (d *Device) newStream(create func(backend.Device) (backend.Stream, error), foreign bool) (*Stream, error) {
	if err := d.enter(); err != nil {
		return nil, err
	}
	defer d.leave()
	driver, err := create(d.driver)
	if err != nil {
		return nil, err
	}
	record, err := d.driver.Alloc(backend.FaultSize)
	if err != nil {
		return nil, together(err, driver.Close())
	}
	s := &Stream{dev: d, driver: driver, record: record, exposed: foreign}
	s.races, _ = driver.(raceFinder)
	if err = s.clearRecord(); err == nil && !d.streams.add(s) {
		err = closed("device")
	}
	if err != nil {
		return nil, together(err, s.close())
	}
	return s, nil
}

// Device returns the device that the stream belongs to.
func (s *Stream) Device() *Device {
	if s == nil {
		return nil
	}
	return s.dev
}

// Handle returns the stream's CUstream or cl_command_queue, or zero on the CPU
// or once it is closed. Waits cover the work that others queue on it.
func (s *Stream) Handle() uintptr {
	if s.lock() != nil {
		return 0
	}
	defer s.mu.Unlock()
	s.exposed = true
	return s.driver.Handle()
}

// lock locks s.mu if the stream is open.
func (s *Stream) lock() error {
	if s.Device() == nil {
		return invalid("the stream is nil")
	}
	s.mu.Lock()
	if !s.closed {
		return nil
	}
	s.mu.Unlock()
	if s.dev.life.Err() != nil {
		return closed("device")
	}
	return closed("stream")
}

// Sync waits until the work queued so far has finished and its output is
// written. If a kernel has faulted since the last wait, it returns the first
// such [*FaultError].
//
// Cancelling ctx ends the wait, not the work: see [Stream.Abort].
func (s *Stream) Sync(ctx context.Context) error {
	at, err := s.checkpoint()
	if err != nil {
		return err
	}
	return s.finish(ctx, at)
}

// finish is the end of every wait that a user makes.
func (s *Stream) finish(ctx context.Context, at int64) error {
	if err := s.await(ctx, at); err != nil {
		return err
	}
	s.dev.tidy()
	return s.takeFault()
}

// Abort stops the kernel that is running, even an endless one, and drops the
// launches that are queued. What they write is unspecified. The stream stays
// usable. Only the CPU can do this; other devices return [ErrUnsupported].
func (s *Stream) Abort() error {
	if s.Device() == nil {
		return invalid("the stream is nil")
	}
	s.aborting.Lock()
	defer s.aborting.Unlock()
	if s.freed {
		return closed("stream")
	}
	return s.driver.Abort()
}

// givenUp reports whether the stream has work that its user stopped waiting for.
// Closing should not wait for it after all.
func (s *Stream) givenUp() bool { return !s.poll(s.abandoned.Load()) }

func (s *Stream) tryAbort() {
	if err := s.Abort(); err != nil {
		s.dev.log.Debug("closing waits for abandoned work", "reason", err)
	}
}

// Close waits for the queued work and frees the stream. If a wait for that work
// was cancelled, it first tries [Stream.Abort]. It returns a fault that no wait
// has returned. On a device's default stream it does nothing.
func (s *Stream) Close() error {
	if s.Device() == nil || s == s.dev.stream {
		return nil
	}
	if s.givenUp() {
		s.tryAbort()
	}
	return s.close()
}

func (s *Stream) close() error {
	var err error
	s.closing.Do(func() {
		_, err = s.checkpoint()

		s.mu.Lock()
		s.queued++
		last := s.queued
		_, markErr := s.markAt(last)
		s.closed = true
		s.mu.Unlock()

		if markErr == nil {
			markErr = s.await(context.Background(), last)
		}
		if markErr != nil { // the device is lost, and nothing more will happen
			s.mu.Lock()
			s.reports = nil
			s.advance(last)
			s.mu.Unlock()
			s.deliver() // outlasts a delivery that is under way
		}

		s.aborting.Lock()
		s.freed = true
		s.aborting.Unlock()
		err = together(err, markErr, s.takeFault(), s.record.Close(), s.driver.Close())
		s.dev.streams.remove(s)
	})
	return err
}
