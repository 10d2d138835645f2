package lockstep_test

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/kernelsrc/parallel"
)

// A noticed context tells when a call is about to block on it.
type noticed struct {
	context.Context
	notice func()
}

func (n noticed) Done() <-chan struct{} {
	n.notice()
	return n.Context.Done()
}

// impatient returns a context that ends as soon as a call would block on it.
func impatient(t *testing.T) context.Context {
	ctx, cancel := context.WithCancel(t.Context())
	return noticed{ctx, cancel}
}

// inBackground starts f, and returns when it is about to block.
func inBackground(t *testing.T, f func(context.Context) error) <-chan error {
	blocking, result := make(chan struct{}), make(chan error, 1)
	go func() { result <- f(noticed{t.Context(), sync.OnceFunc(func() { close(blocking) })}) }()
	<-blocking
	return result
}

// stuckStream returns a stream that runs an endless kernel, and the buffer that it writes.
func stuckStream(t *testing.T, dev *lockstep.Device) (*lockstep.Stream, *lockstep.Buffer[uint32]) {
	s := must(dev.NewStream())
	x := must(lockstep.Alloc[uint32](s, 2))
	ok(t, kernelOf(t, dev, endlessSource).Launch(s, lockstep.Grid(1), x))
	return s, x
}

func TestCloseAfterAnotherStreamsTimeout(t *testing.T) {
	for name, c := range map[string]struct {
		work func(s *lockstep.Stream, x *lockstep.Buffer[uint32]) error
		want error
	}{
		"nothing that is left to read": {func(*lockstep.Stream, *lockstep.Buffer[uint32]) error { return nil }, nil},
		"a host buffer": {func(s *lockstep.Stream, x *lockstep.Buffer[uint32]) error {
			return lockstep.ReadAsync(s, must(lockstep.AllocHost[uint32](s.Device(), 2)), x)
		}, lockstep.ErrAborted},
		"a wrapped slice": {func(s *lockstep.Stream, _ *lockstep.Buffer[uint32]) error {
			return scale(scaleLauncher, s, 1, must(lockstep.Wrap(s.Device(), make([]int32, 1))))
		}, lockstep.ErrAborted},
	} {
		dev := devicetest.Open(t, "cpu")
		late, out := stuckStream(t, dev)
		ok(t, c.work(late, out)) // the timeout is error enough for this
		fails(t, late.Sync(impatient(t)), context.Canceled)

		other, x := stuckStream(t, dev)
		ok(t, c.work(other, x))
		third, y := stuckStream(t, dev)
		download := inBackground(t, func(ctx context.Context) error { return lockstep.Read(ctx, third, make([]uint32, 2), y) })
		if err := dev.Close(); !errors.Is(err, c.want) {
			t.Errorf("%s: Close gives %v, want %v", name, err, c.want)
		}
		fails(t, <-download, lockstep.ErrAborted, "spin")
	}
}

func TestWaitersHoldNoThreads(t *testing.T) {
	const waiters = 300
	r := new(rig)
	s, _ := stuckStream(t, r.open(t))
	var results []<-chan error
	for range waiters {
		results = append(results, inBackground(t, must(s.Record()).Wait))
	}
	ok(t, s.Abort())
	for _, result := range results {
		fails(t, <-result, lockstep.ErrAborted)
	}
	equal(t, "the most waits in the driver at once", r.mostWaits.Load(), 1)
}

func TestContextEndsTheWaitForRoom(t *testing.T) {
	dev := new(rig).open(t)
	x := must(lockstep.Alloc[int32](dev.Stream(), 1))
	host := must(lockstep.AllocHost[int32](dev, 1))
	g := must(dev.Stream().Capture(func(s *lockstep.Stream) error { return scale(scaleLauncher, s, 1, x) }))
	must(parallel.Sum(t.Context(), dev.Stream(), x))

	s, _ := stuckStream(t, dev)
	queued := 0
	for ; lockstep.Fill(s.WithContext(impatient(t)), x, 1) == nil; queued++ {
	}
	equal(t, "about a thousand fit", queued > 500 && queued < 2000, true)
	blocked := inBackground(t, func(ctx context.Context) error { return g.Replay(s.WithContext(ctx)) })
	for name, call := range map[string]func(context.Context) error{
		"Alloc":     func(ctx context.Context) error { _, err := lockstep.Alloc[int32](s.WithContext(ctx), 1); return err },
		"Write":     func(ctx context.Context) error { return lockstep.Write(s.WithContext(ctx), x, []int32{1}) },
		"ReadAsync": func(ctx context.Context) error { return lockstep.ReadAsync(s.WithContext(ctx), host, x) },
		"Launch":    func(ctx context.Context) error { return scale(scaleLauncher, s.WithContext(ctx), 1, x) },
		"Record":    func(ctx context.Context) error { _, err := s.WithContext(ctx).Record(); return err },
		"Replay":    func(ctx context.Context) error { return g.Replay(s.WithContext(ctx)) },
		"Read":      func(ctx context.Context) error { return lockstep.Read(ctx, s, []int32{0}, x) },
		"Transfer":  func(ctx context.Context) error { return lockstep.Transfer(ctx, dev.Stream(), x, s, x) },
		"Sum":       func(ctx context.Context) error { _, err := parallel.Sum(ctx, s, x); return err },
	} {
		if err := call(impatient(t)); !errors.Is(err, context.Canceled) {
			t.Errorf("%s gives %v", name, err)
		}
	}
	ok(t, s.Abort())
	ok(t, <-blocked)
}

func TestContextEndsTheWaitForABuild(t *testing.T) {
	for name, call := range map[string]func(context.Context, *lockstep.Stream, *lockstep.Buffer[int32]) error{
		"a launcher": func(ctx context.Context, s *lockstep.Stream, x *lockstep.Buffer[int32]) error {
			return scale(scaleLauncher, s.WithContext(ctx), 1, x)
		},
		"a library": func(ctx context.Context, s *lockstep.Stream, x *lockstep.Buffer[int32]) error {
			_, err := parallel.Sum(ctx, s, x)
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			stuck := make(chan struct{})
			s := (&rig{onBuild: func(backend.Source) error { cancel(); <-stuck; return nil }}).open(t).Stream()
			x := must(lockstep.Alloc[int32](s, 1))
			fails(t, call(ctx, s, x), context.Canceled)
			close(stuck)
			ok(t, call(t.Context(), s, x))
		})
	}
}
