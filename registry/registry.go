// Package registry holds, by name, the backends and the kernel programs that
// are linked into the executable. Backends and generated files add themselves
// from their init functions; package lockstep reads the lists.
//
// Of this module, it imports only backend and internal/sources, so a package of
// kernel helpers does not link the compiler.
package registry

import (
	"maps"
	"slices"
	"sync"

	"github.com/lockstep-go/lockstep/backend"
)

var backends table[backend.Backend]

// RegisterBackend makes b available under its name, in place of any earlier
// backend of that name.
func RegisterBackend(b backend.Backend) { backends.put(b.Name(), b) }

// Backend returns the backend with the given name.
func Backend(name string) (backend.Backend, bool) { return backends.get(name) }

// Backends returns all backends, sorted by name.
func Backends() []backend.Backend { return backends.sorted() }

// A table is a map by name that is safe for concurrent use.
type table[T any] struct {
	mu      sync.Mutex
	entries map[string]T
}

func (t *table[T]) put(name string, v T) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.entries == nil {
		t.entries = map[string]T{}
	}
	t.entries[name] = v
}

func (t *table[T]) get(name string) (T, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	v, ok := t.entries[name]
	return v, ok
}

func (t *table[T]) sorted() []T {
	t.mu.Lock()
	defer t.mu.Unlock()
	all := make([]T, 0, len(t.entries))
	for _, name := range slices.Sorted(maps.Keys(t.entries)) {
		all = append(all, t.entries[name])
	}
	return all
}
