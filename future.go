package lockstep

import (
	"context"
	"sync"
)

// A future is the result of a build. Drivers' compilers cannot be interrupted,
// so builds run on goroutines of their own, and only the waiting is cancelled.
type future[T any] struct {
	done  chan struct{}
	value T
	err   error
}

// start runs work, and keeps the driver open for it.
func start[T any](d *Device, work func() (T, error)) *future[T] {
	f := &future[T]{done: make(chan struct{})}
	if f.err = d.enter(); f.err != nil {
		close(f.done)
		return f
	}
	go func() {
		defer d.leave()
		defer close(f.done)
		if f.value, f.err = work(); f.err != nil && d.life.Err() != nil {
			f.err = closed("device")
		}
	}()
	return f
}

func settled[T any](value T, err error) *future[T] {
	f := &future[T]{make(chan struct{}), value, err}
	close(f.done)
	return f
}

func (f *future[T]) wait(ctx context.Context) (T, error) {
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

func (fs *futures[K, T]) has(key K) bool {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	return fs.byKey[key] != nil
}
