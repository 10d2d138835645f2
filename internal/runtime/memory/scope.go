package memory

import (
	"slices"
	"sync"
)

// A Scope is buffers that are closed together. Nil is no scope.
type Scope struct {
	outer *Scope

	mu      sync.Mutex
	views   []*View
	pruneAt int
}

// NewScope returns a scope whose buffers are those of outer too.
func NewScope(outer *Scope) *Scope { return &Scope{outer: outer} }

// Add adds the first view of a buffer.
func (s *Scope) Add(v *View) {
	for ; s != nil; s = s.outer {
		s.mu.Lock()
		if len(s.views) >= s.pruneAt { // so that a long scope does not keep its closed buffers
			s.views = slices.DeleteFunc(s.views, func(v *View) bool { return v.closed.Load() })
			s.pruneAt = 2*len(s.views) + 16
		}
		s.views = append(s.views, v)
		s.mu.Unlock()
	}
}

// Free closes the buffers so far.
func (s *Scope) Free() {
	s.mu.Lock()
	views := s.views
	s.views, s.pruneAt = nil, 0
	s.mu.Unlock()
	for _, v := range views {
		v.Close()
	}
}
