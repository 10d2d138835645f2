package cpu

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/lockstep-go/lockstep/backend"
)

// A stream runs its commands, in order, on a goroutine of its own.
type stream struct {
	mu       sync.Mutex
	nonEmpty sync.Cond
	queue    []command
	closed   bool

	stop     atomic.Pointer[atomic.Bool] // of the launches queued since the last Abort
	finished atomic.Uint64               // launches
	workers  workerPool
	races    sync.Map // of *backend.RaceError, by the number of the launch
}

// A command is one piece of a stream's work.
type command interface {
	execute(*workerPool)
}

func newStream() *stream {
	s := &stream{}
	s.nonEmpty.L = &s.mu
	s.stop.Store(new(atomic.Bool))
	go s.serve()
	return s
}

func (s *stream) serve() {
	var commands []command
	for {
		s.mu.Lock()
		for len(s.queue) == 0 && !s.closed {
			s.nonEmpty.Wait()
		}
		commands, s.queue = s.queue, commands[:0]
		s.mu.Unlock()
		if len(commands) == 0 {
			return
		}
		for i, c := range commands {
			c.execute(&s.workers)
			commands[i] = nil
		}
	}
}

func (s *stream) push(c command) {
	s.mu.Lock()
	s.queue = append(s.queue, c)
	s.mu.Unlock()
	s.nonEmpty.Signal()
}

func (*stream) Handle() uintptr { return 0 }

func (s *stream) Record() (backend.Event, error) {
	e := &event{happened: make(chan struct{})}
	s.push(e)
	return e, nil
}

func (s *stream) Wait(e backend.Event) error {
	s.push(waitFor(e.(*event).happened))
	return nil
}

func (s *stream) Abort() error {
	s.stop.Swap(new(atomic.Bool)).Store(true)
	return nil
}

func (s *stream) FinishedLaunches() uint64 { return s.finished.Load() }

func (s *stream) Close() error {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.nonEmpty.Signal()
	return nil
}

type waitFor <-chan struct{}

func (w waitFor) execute(*workerPool) { <-w }

type event struct {
	happened chan struct{}
	at       time.Time
}

func (e *event) execute(*workerPool) {
	e.at = time.Now()
	close(e.happened)
}

func (e *event) Done() (bool, error) {
	select {
	case <-e.happened:
		return true, nil
	default:
		return false, nil
	}
}

func (e *event) Wait() error {
	<-e.happened
	return nil
}

func (e *event) Since(start backend.Event) (time.Duration, error) {
	return e.at.Sub(start.(*event).at), nil
}

func (*event) Close() error { return nil }
