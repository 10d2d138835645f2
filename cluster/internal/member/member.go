// Package member keeps a rank from waiting in vain. It tells all ranks of a failure on
// any, notices a message whose other side has finished, asks a rank that is slow
// whether it is still there, and finds deadlocks.
//
// Of this module, it imports only transport and the root package, for its errors.
package member

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/cluster/internal/transport"
)

// A RankError is the error that ended a job, and the rank where it arose.
type RankError struct {
	Rank int
	Err  error
}

func (f *RankError) Error() string { return fmt.Sprintf("rank %d: %v", f.Rank, f.Err) }

// Unwrap returns f.Err.
func (f *RankError) Unwrap() error { return f.Err }

// A Member is one rank of a job.
type Member struct {
	transport transport.Transport
	timeout   time.Duration
	ctx       context.Context // ends at the first failure
	cancel    context.CancelCauseFunc
	changed   chan struct{} // is signalled after each notice and tick
	stop      func()        // ends listen

	mu       sync.Mutex
	peers    []peer
	stage    stage
	failure  *RankError // of the lowest rank so far
	lingered int        // ticks that it has waited to leave a failed job

	calls  map[Lane]*Call  // under way
	serial bool            // no call begins while there is another
	posted map[Lane]uint64 // the messages so far
	waits  uint64          // the waits so far
}

// A stage says how near its end a rank is.
type stage uint8

const (
	running  stage = iota
	finished       // it will post no more messages
	leaving        // it has seen all ranks finish, so any failure that it finds has been told
)

// A peer is what is known of another rank.
type peer struct {
	ours, theirs counts // theirs are known once it has finished
	stage        stage
	silence      int // ticks since a ping that it has not answered
	lost         bool
	gaveUp       bool // it has finished because of a failure, whose notice may be yet to come
}

// counts are the messages that one rank has posted for another.
type counts struct{ Sends, Receives uint64 }

// New returns the member on a transport. A rank counts as lost if it is awaited, and
// gives no sign of life for the timeout.
func New(ctx context.Context, t transport.Transport, timeout time.Duration) *Member {
	m := &Member{transport: t, timeout: timeout, peers: make([]peer, t.Size()), changed: make(chan struct{}, 1)}
	m.calls, m.posted = map[Lane]*Call{}, map[Lane]uint64{}
	m.ctx, m.cancel = context.WithCancelCause(ctx)
	listening, stop := context.WithCancel(context.WithoutCancel(ctx))
	var listener sync.WaitGroup
	m.stop = func() { stop(); listener.Wait() }
	listener.Go(func() { m.listen(listening) })
	return m
}

// Rank returns the member's number.
func (m *Member) Rank() int { return m.transport.Rank() }

// Size returns the number of ranks.
func (m *Member) Size() int { return len(m.peers) }

// Context returns a context that ends with that of New, or when the job fails.
func (m *Member) Context() context.Context { return m.ctx }

// Err returns why no more messages can be posted, or nil.
func (m *Member) Err() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.err()
}

func (m *Member) err() error {
	switch {
	case m.failure != nil:
		return m.failure
	case m.stage != running:
		return fmt.Errorf("the rank's function has returned, so its Comm is %w", lockstep.ErrClosed)
	}
	return nil
}

// Fail ends the job for an error on this rank, unless it has ended. It returns what Err would.
func (m *Member) Fail(err error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.stage == running {
		m.fail(err)
	}
	return m.err()
}

func (m *Member) fail(err error) {
	if m.failure == nil {
		m.record(&RankError{m.Rank(), err})
		m.tellAll(failureNotice(err))
	}
}

func (m *Member) record(f *RankError) {
	if m.failure == nil || f.Rank < m.failure.Rank {
		m.failure = f
	}
	m.cancel(f)
}

// checkCounts fails the job if a message between this rank and one that has finished
// can never meet its match.
func (m *Member) checkCounts(rank int) {
	switch p := m.peers[rank]; {
	case p.stage == running || p.gaveUp:
	case p.ours.Receives > p.theirs.Sends:
		m.fail(fmt.Errorf("it waits for rank %d, which has finished", rank))
	case p.ours.Sends > p.theirs.Receives:
		m.fail(fmt.Errorf("it has sent to rank %d, which has finished without receiving that", rank))
	}
}

// Leave waits until all ranks have called it, or are lost, and closes the transport.
// It returns the failure of the lowest rank, on which they all agree unless one is lost.
func (m *Member) Leave() error {
	defer m.cancel(nil)
	whole := m.reach(finished) && m.reach(leaving)
	m.stop()
	var err error
	if whole { // or MPI would wait for the lost
		ctx, cancel := context.WithTimeout(context.Background(), m.timeout)
		defer cancel()
		err = m.transport.Close(ctx)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.failure != nil {
		return m.failure
	}
	return err
}

// reach tells all ranks that this one is at a stage, and waits until they are. It
// reports false as soon as one is lost.
func (m *Member) reach(s stage) bool {
	m.mu.Lock()
	m.stage, m.peers[m.Rank()].stage = s, s
	sent := m.tellAll(notice{header: header{Kind: reached, Stage: s, GaveUp: m.failure != nil}})
	m.mu.Unlock()
	for {
		behind, lost := false, false
		m.mu.Lock()
		for _, p := range m.peers {
			behind, lost = behind || p.stage < s, lost || p.lost
		}
		m.mu.Unlock()
		if lost {
			return false
		}
		if !behind {
			break
		}
		<-m.changed
	}
	timeout := time.After(m.timeout)
	for _, r := range sent {
		select {
		case <-r.Done:
		case <-timeout:
			return false
		}
	}
	return true
}
