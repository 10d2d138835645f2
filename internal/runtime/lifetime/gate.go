// Package lifetime lets a device close while other goroutines are using it.
//
// Of this module, it imports only errs.
package lifetime

import (
	"context"
	"sync"

	"github.com/lockstep-go/lockstep/internal/runtime/errs"
)

// A Gate counts the users of a device's driver, which stays open until the last
// has left.
type Gate struct {
	mu    sync.RWMutex
	users sync.WaitGroup
	life  context.Context
	end   context.CancelFunc
}

// NewGate returns an open gate.
func NewGate() *Gate {
	g := new(Gate)
	g.life, g.end = context.WithCancel(context.Background())
	return g
}

// Enter adds a user, unless the gate is shut.
func (g *Gate) Enter() error {
	g.mu.RLock()
	defer g.mu.RUnlock()
	err := g.Err()
	if err == nil {
		g.users.Add(1)
	}
	return err
}

// Retain adds a user even if the gate is shut. It is for the objects that must
// be closed before [Gate.Wait] is called.
func (g *Gate) Retain() { g.users.Add(1) }

// Leave ends an Enter or a Retain.
func (g *Gate) Leave() { g.users.Done() }

// Context returns a context that ends when the gate shuts.
func (g *Gate) Context() context.Context { return g.life }

// Err returns the error for using a closed device, or nil while the gate is open.
func (g *Gate) Err() error {
	if g.life.Err() != nil {
		return errs.Closed("device")
	}
	return nil
}

// Shut refuses new users.
func (g *Gate) Shut() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.end()
}

// Wait waits until the users of a shut gate have left.
func (g *Gate) Wait() { g.users.Wait() }
