package cluster

import (
	"runtime"
	"sync/atomic"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
	"github.com/lockstep-go/lockstep/internal/runtime/bridge"
)

// A mailbox is the device memory that a shuffle packs its messages in. On the CPU,
// one that lasts is a stage itself, which saves a copy at each end.
type mailbox struct {
	all   message // for no peer
	lease *lease  // of that stage, or nil
}

// maxStagedMailbox limits what a closed array can leave in the pool.
const maxStagedMailbox = 32 << 20

// A lease is a stage that has been taken from a pool for long.
type lease struct {
	pool *stagePool
	idle atomic.Pointer[stage] // nil while MPI may be using it
}

func (l *lease) end() {
	if s := l.idle.Swap(nil); s != nil {
		l.pool.put(s)
	}
}

// newMailbox returns one for many shuffles. If it is never closed, the garbage collector frees it.
func newMailbox(j *job.Job, pool *stagePool, size int) *mailbox {
	m := new(mailbox)
	queues, err := bridge.Queues(j.Stream.Device())
	if !j.Note(err) {
		return nil
	}
	if !queues.InHost || size == 0 || size > maxStagedMailbox {
		m.all.data, err = lockstep.AllocUninitialized[byte](j.Stream, size)
		j.Note(err)
	} else if s, err := pool.get(nil, size); j.Note(err) {
		m.all.host, m.lease = s.bytes[:size], &lease{pool: pool}
		m.lease.idle.Store(s)
		runtime.AddCleanup(m, (*lease).end, m.lease)
		m.all.data, err = lockstep.Wrap(j.Stream.Device(), m.all.host)
		j.Note(err)
	}
	return m
}

// use calls f, which may give the mailbox to MPI. MPI is done with it only if the call succeeds.
func (m *mailbox) use(k *call, f func()) {
	if m.lease == nil {
		f()
		return
	}
	s := m.lease.idle.Swap(nil)
	if f(); k.OK() {
		m.lease.idle.Store(s)
	}
}

func (m *mailbox) close() error {
	if m == nil {
		return nil
	}
	if m.lease != nil {
		defer m.lease.end()
	}
	return m.all.data.Close()
}
