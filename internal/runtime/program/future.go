package program

import (
	"cmp"
	"context"
	"sync"

	"github.com/lockstep-go/lockstep/internal/runtime/lifetime"
)

// A future is the result of a build. Drivers' compilers cannot be interrupted,
// so builds run on goroutines of their own, and only the waiting is cancelled.
type future[T any] struct {
	done  chan struct{}
	value T
	err   error
}

// start runs work, and keeps the driver open for it.
func start[T any](gate *lifetime.Gate, work func() (T, error)) *future[T] {
	f := &future[T]{done: make(chan struct{})}
	if f.err = gate.Enter(); f.err != nil {
		close(f.done)
		return f
	}
	go func() {
		defer gate.Leave()
		defer close(f.done)
		if f.value, f.err = work(); f.err != nil {
			f.err = cmp.Or(gate.Err(), f.err)
		}
	}()
	return f
}

func settled[T any](value T, err error) *future[T] {
	f := &future[T]{make(chan struct{}), value, err}
	close(f.done)
	return f
}

// wait returns the result if there is one, even when ctx has ended.
func (f *future[T]) wait(ctx context.Context) (T, error) {
	select {
	case <-f.done:
		return f.value, f.err
	default:
	}
	select {
	case <-f.done:
		return f.value, f.err
	case <-ctx.Done():
		var none T
		return none, ctx.Err()
	}
}

// futures holds builds that happen once, however many ask, and whose failures
// are remembered. One caller's cancellation does not spoil them for another.
type futures[K comparable, T any] struct {
	mu    sync.Mutex
	byKey map[K]*future[T]
}

// once returns the future for key, which begin gives if it is the first to ask.
func (fs *futures[K, T]) once(key K, begin func() *future[T]) *future[T] {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	if fs.byKey == nil {
		fs.byKey = map[K]*future[T]{}
	}
	if fs.byKey[key] == nil {
		fs.byKey[key] = begin()
	}
	return fs.byKey[key]
}

// put sets the future for a key that has none.
func (fs *futures[K, T]) put(key K, f *future[T]) { fs.once(key, func() *future[T] { return f }) }
