package lifetime

import (
	"maps"
	"slices"
	"sync"
)

// A Set holds the objects of one kind that a device must close. The zero value is empty.
type Set[T comparable] struct {
	mu      sync.Mutex
	members map[T]struct{}
	sealed  bool
}

// Add adds v, and reports whether there is still someone to close it.
func (s *Set[T]) Add(v T) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sealed {
		return false
	}
	if s.members == nil {
		s.members = map[T]struct{}{}
	}
	s.members[v] = struct{}{}
	return true
}

// Remove removes v.
func (s *Set[T]) Remove(v T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.members, v)
}

// Len returns the number of members.
func (s *Set[T]) Len() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.members)
}

// List returns the members.
func (s *Set[T]) List() []T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.members))
}

// Seal returns the members, and refuses any more.
func (s *Set[T]) Seal() []T {
	s.mu.Lock()
	s.sealed = true
	s.mu.Unlock()
	return s.List()
}
