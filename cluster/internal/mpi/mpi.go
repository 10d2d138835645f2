// Package mpi is a transport on an MPI library, which it loads at run time: one with the
// standard ABI of MPI 5, with MPICH's, or Open MPI 4 or 5.
//
// It uses only nonblocking messages of bytes, so that every wait can end early. One
// goroutine makes all the calls.
//
// Of this module, it imports only transport, ffi and fpmode.
package mpi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/lockstep-go/lockstep/cluster/internal/transport"
	"github.com/lockstep-go/lockstep/internal/ffi"
)

// A world is MPI_COMM_WORLD.
type world struct {
	lib        *library
	rank, size int32
	args       []uintptr // this and probed keep polling from allocating
	probed     struct {
		status      status
		found, size int32
	}

	mu     sync.Mutex
	posted []*transport.Request
	wake   chan struct{} // has room for one

	closing chan struct{}
	closed  chan error
}

var joined atomic.Bool

// Join makes this process a rank of the launcher's job. That waits for all ranks, or until ctx ends.
func (l *Launcher) Join(ctx context.Context) (transport.Transport, error) {
	if joined.Swap(true) {
		return nil, errors.New("MPI can be started only once in a process")
	}
	w := &world{wake: make(chan struct{}, 1), closing: make(chan struct{}), closed: make(chan error, 1)}
	started := make(chan error, 1)
	defer ffi.KeepSignals()() // even if start never returns
	go func() {
		runtime.LockOSThread() // MPI must end on the thread that started it
		defer runtime.UnlockOSThread()
		err := w.start(l)
		if started <- err; err == nil {
			// Waking a goroutine that is locked costs a switch of threads, so another serves.
			left := make(chan []*operation)
			go func() { left <- w.serve() }()
			w.closed <- w.end(<-left)
		}
	}()
	select {
	case err := <-started:
		if err != nil {
			return nil, fmt.Errorf("a launcher started this program (%s is set), but %w", l.variable, err)
		}
		return w, nil
	case <-ctx.Done():
		return nil, fmt.Errorf("starting MPI: %w", context.Cause(ctx))
	}
}

func (w *world) start(l *Launcher) (err error) {
	defer ffi.KeepSignals()()
	if w.lib, err = loadFirst(l.candidates()); err != nil {
		return err
	}
	lib := w.lib
	var already, threads int32
	if lib.initialized.Status(uintptr(unsafe.Pointer(&already))); already != 0 {
		return fmt.Errorf("other code in the process has started %s", lib.name)
	}
	if err := lib.call(lib.initThread, 0, 0, lib.serialized, uintptr(unsafe.Pointer(&threads))); err != nil {
		return fmt.Errorf("%s did not start: %w", lib.name, err)
	}
	err = cmp.Or(
		lib.call(lib.setErrhandler, lib.world, lib.errorsReturn),
		lib.call(lib.commRank, lib.world, uintptr(unsafe.Pointer(&w.rank))),
		lib.call(lib.commSize, lib.world, uintptr(unsafe.Pointer(&w.size))))
	switch {
	case err != nil:
		return err
	case uintptr(threads) < lib.serialized:
		return fmt.Errorf("%s lacks MPI_THREAD_SERIALIZED", lib.name)
	case !l.checkSize(int(w.size)):
		return fmt.Errorf("%s made a job of its own, of size %d: name the launcher's own library in LOCKSTEP_MPI, or give srun the right --mpi", lib.name, w.size)
	}
	return nil
}

func loadFirst(names []string) (*library, error) {
	var reasons []string
	for _, name := range names {
		lib, err := load(name)
		if err == nil {
			return lib, nil
		}
		reasons = append(reasons, err.Error())
	}
	return nil, fmt.Errorf("no MPI library loads; LOCKSTEP_MPI can name one. Of %s:\n\t%s",
		strings.Join(names, ", "), strings.Join(slices.Compact(reasons), "\n\t"))
}

func (w *world) end(pending []*operation) error {
	defer ffi.KeepSignals()()
	if err := cmp.Or(w.drain(pending), w.lib.call(w.lib.finalize)); err != nil || !w.lib.leavesAtExit {
		return err
	}
	return w.lib.unload() // which runs its atexit handlers, and no other library's
}

func (w *world) Rank() int { return int(w.rank) }
func (w *world) Size() int { return int(w.size) }

func (w *world) Post(r *transport.Request) {
	w.mu.Lock()
	w.posted = append(w.posted, r)
	w.mu.Unlock()
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (w *world) Close(ctx context.Context) error {
	close(w.closing)
	select {
	case err := <-w.closed:
		return err
	case <-ctx.Done():
		return fmt.Errorf("MPI_Finalize: %w", ctx.Err())
	}
}
