package cpu

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/clock"
)

// A stream runs its commands, in order, on a goroutine of its own.
type stream struct {
	mu       sync.Mutex
	nonEmpty sync.Cond
	queue    batch
	closed   bool

	stop atomic.Pointer[atomic.Bool] // of the launches queued since the last Abort

	_        cpu.CacheLinePad // a launch's caller touches nothing that follows
	urgent   atomic.Bool      // the queue has more than launches, so someone may be waiting
	finished atomic.Uint64    // launches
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

// A batch is the commands that the stream takes at once. Its launches and their
// arguments lie in order, since they pass from one core's cache to another's.
type batch struct {
	commands []command
	launches []launch
	pointers []unsafe.Pointer
	words    []uint64
}

func (b *batch) reset() {
	clear(b.commands)
	clear(b.launches)
	clear(b.pointers)
	*b = batch{b.commands[:0], b.launches[:0], b.pointers[:0], b.words[:0]}
}

func (s *stream) serve() {
	var b batch
	for afterLaunch := false; s.take(&b, afterLaunch); b.reset() {
		for _, c := range b.commands {
			_, afterLaunch = c.(*launch)
			c.execute(&s.workers)
		}
	}
}

// gatherTime is long enough for a caller to queue some more launches.
const gatherTime = 12 * time.Microsecond

// take waits for commands, and exchanges the empty b for them. It reports false once the
// stream is closed. Launches come in runs, and waking the stream for each would cost the
// caller more than the launch, so after one it pauses before it looks.
func (s *stream) take(b *batch, afterLaunch bool) bool {
	if afterLaunch && runtime.GOMAXPROCS(0) > 1 {
		for start := clock.Now(); clock.Now()-start < gatherTime && !s.urgent.Load(); {
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.queue.commands) == 0 && !s.closed {
		s.nonEmpty.Wait()
	}
	s.urgent.Store(false)
	*b, s.queue = s.queue, *b
	return len(b.commands) > 0
}

// push queues a command that is no launch.
func (s *stream) push(c command) {
	s.mu.Lock()
	defer s.wake()
	s.queue.commands = append(s.queue.commands, c)
	s.urgent.Store(true)
}

// wake unlocks s, which has more commands.
func (s *stream) wake() {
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
	at       time.Duration
}

func (e *event) execute(*workerPool) {
	e.at = clock.Now()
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
	return e.at - start.(*event).at, nil
}

func (*event) Close() error { return nil }
