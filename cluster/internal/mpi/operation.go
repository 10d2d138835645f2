package mpi

import (
	"unsafe"

	"github.com/lockstep-go/lockstep/cluster/internal/transport"
	"github.com/lockstep-go/lockstep/internal/ffi"
)

// An operation is a request on its way through MPI.
type operation struct {
	*transport.Request
	begun  bool
	handle uintptr // an MPI_Request, which may be only the low half
	status status
	ended  int32
}

// A status has room for any MPI_Status.
type status struct {
	_    [0]int64
	ints [16]int32
}

// newOperation returns one for a request that nobody waits for.
func newOperation(r transport.Request) *operation {
	r.Done = make(chan struct{})
	return &operation{Request: &r}
}

// test moves op on, and reports whether it has ended. It then finishes its request.
func (w *world) test(op *operation) bool {
	var err error
	if !op.begun {
		err = w.begin(op)
	}
	if err == nil && op.begun {
		err = w.poll(w.lib.test, uintptr(unsafe.Pointer(&op.handle)), uintptr(unsafe.Pointer(&op.ended)), uintptr(unsafe.Pointer(&op.status)))
	}
	if err == nil && op.ended == 0 {
		return false
	}
	op.Finish(err)
	return true
}

// poll is [library.call] for arguments that point only to w and to pending operations. It allocates
// nothing, since a garbage collection on one rank holds up all the others.
func (w *world) poll(f ffi.Func, args ...uintptr) error {
	w.args = append(w.args[:0], args...)
	return w.lib.call(f, w.args...)
}

// begin hands op to MPI. A receive from any rank begins only when there is a message, and
// names its sender: in MPICH 5.0 over UCX, one from MPI_ANY_SOURCE never ends if its message
// has already come from another machine.
func (w *world) begin(op *operation) error {
	lib, f, peer := w.lib, w.lib.isend, op.Peer
	if op.Receives {
		f = lib.irecv
	}
	if peer == transport.Any {
		m, err := w.probe(uintptr(op.Tag))
		if m == nil {
			return err
		}
		peer = m.from
	}
	op.begun = true
	return lib.call(f, uintptr(unsafe.Pointer(unsafe.SliceData(op.Data))), uintptr(len(op.Data)), lib.bytes,
		uintptr(peer), uintptr(op.Tag), lib.world, uintptr(unsafe.Pointer(&op.handle)))
}

// An arrival is a message that no receive has taken.
type arrival struct{ from, tag, size int }

// probe returns an arrival with a tag, or nil.
func (w *world) probe(tag uintptr) (*arrival, error) {
	lib, p := w.lib, &w.probed
	if err := w.poll(lib.iprobe, lib.anySource, tag, lib.world, uintptr(unsafe.Pointer(&p.found)), uintptr(unsafe.Pointer(&p.status))); err != nil || p.found == 0 {
		return nil, err
	}
	if err := lib.call(lib.getCount, uintptr(unsafe.Pointer(&p.status)), lib.bytes, uintptr(unsafe.Pointer(&p.size))); err != nil {
		return nil, err
	}
	return &arrival{int(p.status.ints[lib.sourceAt]), int(p.status.ints[lib.sourceAt+1]), int(p.size)}, nil
}
