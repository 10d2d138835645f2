package mpi

import (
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

// An operation is a request that MPI has.
type operation struct {
	*transport.Request
	handle uintptr  // an MPI_Request, which may be only the low half
	status [8]int64 // room for any MPI_Status
	ended  int32
}

// newOperation returns one for a request that nobody waits for.
func newOperation(r transport.Request) *operation {
	r.Done = make(chan struct{})
	return &operation{Request: &r}
}

// serve starts and ends requests until w is closed, and returns those that are left.
func (w *world) serve() (pending []*operation) {
	active, timer := time.Now(), time.NewTimer(0)
	for {
		w.mu.Lock()
		posted := w.posted
		w.posted = nil
		w.mu.Unlock()
		for _, r := range posted {
			op := &operation{Request: r}
			if err := w.begin(op); err != nil {
				r.Finish(err)
			} else {
				pending = append(pending, op)
			}
		}
		before := len(pending)
		if pending = slices.DeleteFunc(pending, w.test); len(posted) > 0 || len(pending) < before {
			active = time.Now()
		}

		select {
		case <-w.closing:
			return pending
		default:
		}
		switch {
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

func (w *world) begin(op *operation) error {
	lib, f, peer := w.lib, w.lib.isend, uintptr(op.Peer)
	if op.Receives {
		f = lib.irecv
	}
	if op.Peer == transport.Any {
		peer = lib.anySource
	}
	return lib.call(f, uintptr(unsafe.Pointer(unsafe.SliceData(op.Data))), uintptr(len(op.Data)), lib.bytes,
		peer, uintptr(op.Tag), lib.world, uintptr(unsafe.Pointer(&op.handle)))
}

// test reports whether op has ended, and if so finishes its request.
func (w *world) test(op *operation) bool {
	err := w.lib.call(w.lib.test, uintptr(unsafe.Pointer(&op.handle)), uintptr(unsafe.Pointer(&op.ended)), uintptr(unsafe.Pointer(&op.status)))
	if err == nil && op.ended == 0 {
		return false
	}
	op.Finish(err)
	return true
}

// drain returns once no rank has a message under way, which a failed job leaves behind and
// MPI_Finalize may refuse. Each takes whatever arrives, until all have seen their sends end.
func (w *world) drain(pending []*operation) error {
	for _, op := range pending {
		if op.Receives {
			w.cancel(op)
		}
	}
	// A message that is longer than the sink ends too, with an error.
	sink, barrier := make([]byte, 4<<20), newOperation(transport.Request{})
	for entered := false; ; {
		taker := newOperation(transport.Request{Peer: transport.Any, Tag: int(w.lib.anyTag), Receives: true, Data: sink})
		if err := w.begin(taker); err != nil {
			return err
		}
		for ; !w.test(taker); yield() {
			if entered && len(pending) == 0 {
				w.cancel(taker)
				for !w.test(taker) {
					yield()
				}
				return barrier.Err
			}
			if pending = slices.DeleteFunc(pending, w.test); !entered && len(pending) == 0 {
				if err := w.lib.call(w.lib.ibarrier, w.lib.world, uintptr(unsafe.Pointer(&barrier.handle))); err != nil {
					return err
				}
				entered, pending = true, append(pending, barrier)
			}
		}
	}
}

func (w *world) cancel(op *operation) {
	w.lib.cancel.Status(uintptr(unsafe.Pointer(&op.handle))) // if it is too late, op ends as usual
}
