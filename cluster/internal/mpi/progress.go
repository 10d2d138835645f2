package mpi

import (
	"runtime"
	"slices"
	"time"
	"unsafe"

	"github.com/lockstep-go/lockstep/cluster/internal/transport"
)

// MPI moves a message only while it is being called, so it is polled.
const (
	spinTime = 20 * time.Millisecond // without pause, after a request has started or ended
	slowPoll = time.Millisecond      // after that
	idlePoll = 10 * time.Millisecond // when nobody is in a hurry
)

// serve starts and ends requests until w is closed, and returns those that are left.
func (w *world) serve() (pending []*operation) {
	active, timer := time.Now(), time.NewTimer(0)
	for {
		w.mu.Lock()
		posted := w.posted
		w.posted = nil
		w.mu.Unlock()
		for _, r := range posted {
			pending = append(pending, &operation{Request: r})
		}
		before := len(pending)
		pending = slices.DeleteFunc(pending, w.test)
		ended := len(pending) < before
		if ended || len(posted) > 0 {
			active = time.Now()
		}

		select {
		case <-w.closing:
			return pending
		default:
		}
		switch {
		case ended: // and whoever waited may post more at once
			runtime.Gosched()
			continue
		case !slices.ContainsFunc(pending, func(op *operation) bool { return op.Peer != transport.Any }):
			timer.Reset(idlePoll)
		case time.Since(active) > spinTime:
			timer.Reset(slowPoll)
		default:
			yield()
			continue
		}
		select {
		case <-w.wake:
		case <-w.closing:
		case <-timer.C:
		}
	}
}

// drain returns once no rank has a message under way, which a failed job leaves behind and
// MPI_Finalize may refuse. Each takes whatever arrives, until all have seen their sends end.
func (w *world) drain(pending []*operation) error {
	pending = slices.DeleteFunc(pending, func(op *operation) bool { return !op.begun })
	for _, op := range pending {
		if op.Receives {
			w.lib.cancel.Status(uintptr(unsafe.Pointer(&op.handle))) // if it is too late, op ends as usual
		}
	}
	for entered := false; ; yield() {
		m, err := w.probe(w.lib.anyTag)
		if err != nil {
			return err
		}
		if m != nil {
			pending = append(pending, newOperation(transport.Request{Peer: m.from, Tag: m.tag, Receives: true, Data: make([]byte, m.size)}))
		}
		if pending = slices.DeleteFunc(pending, w.test); m != nil || len(pending) > 0 {
			continue
		}
		if entered {
			return nil
		}
		barrier := newOperation(transport.Request{})
		if err := w.lib.call(w.lib.ibarrier, w.lib.world, uintptr(unsafe.Pointer(&barrier.handle))); err != nil {
			return err
		}
		entered, barrier.begun, pending = true, true, append(pending, barrier)
	}
}
