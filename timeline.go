package lockstep

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/lockstep-go/lockstep/backend"
)

// A stream numbers its work as it is queued. An object remembers the number of
// the last work that uses it, which costs no call to the driver. Only when
// someone needs to know whether that work has finished is a driver event
// recorded, and one such mark answers for all the work before it.
//
// An operation advances the number by its cost, which is one, and more if it
// holds pinned memory. The caller may run a window ahead of the device, so
// queues and staging memory stay bounded however seldom it waits.
const (
	window       = 1024
	paceEvery    = window / 4
	bytesPerCost = 32 << 10
)

// begin starts an operation that holds so many bytes of pinned memory. Unless
// it fails, it leaves s.mu locked.
func (s *Stream) begin(ctx context.Context, pinned int) error {
	if err := s.lock(); err != nil {
		return err
	}
	if s.queued-s.paced >= paceEvery {
		now := s.queued
		s.paced = now
		_, err := s.markAt(now)
		s.mu.Unlock()
		if err == nil {
			err = s.await(ctx, now-window)
		}
		if err == nil {
			s.dev.tidy()
			err = s.lock()
		}
		if err != nil {
			return err
		}
	}
	s.queued += int64(1 + pinned/bytesPerCost)
	return nil
}

// markAt returns the first mark that covers the unfinished work at, recording
// one if need be. s.mu is held.
func (s *Stream) markAt(at int64) (*mark, error) {
	if i := slices.IndexFunc(s.marks, func(m *mark) bool { return m.at >= at }); i >= 0 {
		return s.marks[i], nil
	}
	if s.closed {
		return nil, closed("stream")
	}
	event, err := s.driver.Record()
	if err != nil {
		return nil, err
	}
	m := &mark{dev: s.dev, event: event, at: s.queued}
	m.refs.Store(1)
	s.dev.busy.Add(1)
	s.marks = append(s.marks, m)
	return m, nil
}

// advance notes that all work up to at has finished. s.mu is held.
func (s *Stream) advance(at int64) {
	n := 0
	for ; n < len(s.marks) && s.marks[n].at <= at; n++ {
		s.marks[n].release()
	}
	s.marks = slices.Delete(s.marks, 0, n)
	s.done.Store(max(s.done.Load(), at))
}

// poll reports whether the work up to at has finished, asking the driver if it
// must. Errors count as no; the next wait meets them again.
func (s *Stream) poll(at int64) bool {
	if s.done.Load() >= at {
		return true
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.done.Load() >= at {
		return true
	}
	m, err := s.markAt(at)
	if err != nil {
		return false
	}
	happened, err := m.event.Done()
	if err != nil || !happened {
		return false
	}
	s.advance(m.at)
	return true
}

// await waits for the work up to at, and delivers what it reported or inherited.
func (s *Stream) await(ctx context.Context, at int64) error {
	m, err := s.holdMark(at)
	if m != nil {
		if err = m.wait(ctx); err == nil {
			s.mu.Lock()
			s.advance(m.at)
			s.mu.Unlock()
		} else {
			s.abandoned.Store(m.at)
		}
		m.release()
	}
	if err == nil {
		err = s.inherit(ctx, at)
	}
	if err != nil {
		return err
	}
	s.deliver()
	return ctx.Err()
}

// holdMark returns a reference to a mark that covers at, or nil if that work has finished.
func (s *Stream) holdMark(at int64) (*mark, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.done.Load() >= at {
		return nil, nil
	}
	m, err := s.markAt(at)
	if err == nil {
		m.refs.Add(1)
	}
	return m, err
}

// A mark is a driver event at a known place in a stream.
type mark struct {
	dev   *Device
	event backend.Event
	at    int64
	refs  atomic.Int32 // the stream's until it has passed, an Event's, and each waiter's

	watch    sync.Once
	happened chan struct{}
	err      error
}

func (m *mark) release() {
	if m.refs.Add(-1) > 0 {
		return
	}
	if err := m.event.Close(); err != nil {
		m.dev.log.Warn("freeing an event", "error", err)
	}
	m.dev.busy.Done()
}

// wait waits for m to happen. A driver's wait cannot be interrupted, so the
// waiters that can be cancelled share one goroutine that makes it for them.
func (m *mark) wait(ctx context.Context) error {
	if ctx.Done() == nil {
		return m.event.Wait()
	}
	m.watch.Do(func() {
		m.happened = make(chan struct{})
		m.refs.Add(1)
		go func() {
			m.err = m.event.Wait()
			close(m.happened)
			m.release()
		}()
	})
	select {
	case <-m.happened:
		return m.err
	case <-ctx.Done():
		return ctx.Err()
	}
}
