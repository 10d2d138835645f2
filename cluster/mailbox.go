package cluster

import (
	"sync/atomic"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
	"github.com/lockstep-go/lockstep/internal/runtime/bridge"
)

// A mailbox is the device memory that a shuffle packs its messages in.
type mailbox struct {
	bytes *lockstep.Buffer[byte]

	// On the CPU, one that lasts is a stage itself, which saves a copy at each end.
	staged []byte
	pool   *stagePool
	idle   atomic.Pointer[stage] // that stage, unless MPI may be using it
}

// newMailbox returns one for many shuffles, which is to be closed.
func newMailbox(j *job.Job, pool *stagePool, size int) *mailbox {
	m := &mailbox{pool: pool}
	queues, err := bridge.Queues(j.Stream.Device())
	if !j.Note(err) {
		return nil
	}
	if !queues.InHost || size == 0 {
		m.bytes, err = lockstep.AllocUninitialized[byte](j.Stream, size)
		j.Note(err)
	} else if s, err := pool.get(nil, size); j.Note(err) {
		m.idle.Store(s)
		m.staged = s.bytes[:size]
		m.bytes, err = lockstep.Wrap(j.Stream.Device(), m.staged)
		j.Note(err)
	}
	return m
}

// message returns bytes lo to hi-1 as a message.
func (m *mailbox) message(j *job.Job, peer, lo, hi int) message {
	msg := message{peer: peer, data: job.Slice(j, m.bytes, lo, hi)}
	if m.staged != nil {
		msg.staged = m.staged[lo:hi]
	}
	return msg
}

// use calls f, which may give the mailbox to MPI. That is done with it only if the call succeeds.
func (m *mailbox) use(k *call, f func()) {
	s := m.idle.Swap(nil)
	if f(); k.OK() {
		m.idle.Store(s)
	}
}

func (m *mailbox) close() error {
	if m == nil {
		return nil
	}
	err := m.bytes.Close()
	if s := m.idle.Swap(nil); s != nil {
		m.pool.put(s)
	}
	return err
}
