package opencl

import (
	"errors"
	"slices"
	"sync"
)

// A launchGate keeps PoCL from running one kernel on two grids at once.
//
// PoCL loads a kernel's code again for each grid that is wider than those before,
// and counts the launches that use each copy. In version 5 a launch
// that ends decrements the count of the most recently used copy, not of its own,
// and a count below zero aborts the process. The copies are shared by all programs
// and contexts with equal code, so there is one gate for each kernel name.
//
// Launches pass in phases, each with one grid. The first launch of a stream in a
// phase waits for the other streams of the phase before. Launches on a single
// stream, or on a single grid, wait for nothing.
type launchGate struct {
	name  string
	users int // protected by gates.mu

	mu                sync.Mutex // held until the launch is queued
	grid              [3]int
	current, previous []*stream
}

var gates = struct {
	mu     sync.Mutex
	byName map[string]*launchGate
}{byName: map[string]*launchGate{}}

// acquireGate returns the gate for a kernel name, which the caller must release.
func acquireGate(name string) *launchGate {
	gates.mu.Lock()
	defer gates.mu.Unlock()
	g := gates.byName[name]
	if g == nil {
		g = &launchGate{name: name}
		gates.byName[name] = g
	}
	g.users++
	return g
}

func (g *launchGate) release() {
	gates.mu.Lock()
	defer gates.mu.Unlock()
	if g.users--; g.users == 0 {
		delete(gates.byName, g.name)
	}
}

// admit orders the next launch on s after those on other grids. The caller holds g.mu.
func (g *launchGate) admit(s *stream, grid [3]int) error {
	if grid == g.grid && slices.Contains(g.current, s) {
		return nil
	}
	earlier := g.previous
	if grid != g.grid {
		earlier = g.current
	}
	for _, other := range earlier {
		if other != s {
			if err := other.finishBefore(s); err != nil {
				return err
			}
		}
	}
	if grid != g.grid {
		g.grid, g.previous, g.current = grid, g.current, g.previous[:0]
	}
	g.current = append(slices.DeleteFunc(g.current, func(s *stream) bool { return s.closed.Load() }), s)
	return nil
}

// finishBefore holds back later work on next until the work queued on s has finished.
func (s *stream) finishBefore(next *stream) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed.Load() {
		return nil
	}
	e, err := s.Record()
	if next.d.context == s.d.context {
		if err != nil {
			return err
		}
		return errors.Join(next.Wait(e), e.Close())
	}
	// A queue cannot wait for an event of another context, so the host does. A
	// failure there does not concern next, and s reports it.
	if err == nil {
		_, _ = e.Wait(), e.Close()
	}
	return nil
}
