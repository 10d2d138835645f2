package member

import (
	"context"
	"fmt"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/cluster/internal/transport"
)

// A Lane is the messages with one tag that a rank sends to a peer, or receives from it. With
// the peer [transport.Any] it is all messages with that tag. The tag is positive.
type Lane struct {
	Tag, Peer int
	Receives  bool
}

// A Call has the sole use of a lane, and waits for one message at a time.
type Call struct {
	m    *Member
	name string
	lane Lane

	// These are protected by the member's lock.
	awaited Request // or zero
	wait    uint64  // the number of that wait among all of the member's
	stalled bool    // a tick has seen it
}

// A Request is a message under way, and its number among those with its tag, peer and direction.
type Request struct {
	*transport.Request
	number uint64
}

// OneCallAtATime has [Member.Begin] refuse a call while another is under way.
func (m *Member) OneCallAtATime() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.serial = true
}

// Begin starts a call, unless its lane is in use.
func (m *Member) Begin(name string, l Lane) (*Call, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.serial && len(m.calls) > 0 {
		return nil, fmt.Errorf("%w: another goroutine is in a call, and Comm.DetectDeadlocks allows one at a time", lockstep.ErrArgument)
	}
	return m.begin(name, l)
}

// Fork starts a second half of c, on another lane. It must come ahead of any wait by c.
func (c *Call) Fork(l Lane) (*Call, error) {
	c.m.mu.Lock()
	defer c.m.mu.Unlock()
	return c.m.begin(c.name, l)
}

func (m *Member) begin(name string, l Lane) (*Call, error) {
	if m.calls[l] != nil {
		return nil, fmt.Errorf("%w: another goroutine is in a call that this one could be mistaken for: give each its own Comm.WithTag", lockstep.ErrArgument)
	}
	c := &Call{m: m, name: name, lane: l}
	m.calls[l] = c
	return c, nil
}

// End frees the lane.
func (c *Call) End() {
	c.m.mu.Lock()
	defer c.m.mu.Unlock()
	delete(c.m.calls, c.lane)
}

// Send starts to send data.
func (c *Call) Send(to int, data []byte) Request {
	number := c.m.count(Lane{c.lane.Tag, to, false})
	return Request{transport.Send(c.m.transport, to, c.lane.Tag, data), number}
}

// Recv starts to receive data.
func (c *Call) Recv(from int, data []byte) Request {
	number := c.m.count(Lane{c.lane.Tag, from, true})
	return Request{transport.Recv(c.m.transport, from, c.lane.Tag, data), number}
}

// count notes another message, and returns its number.
func (m *Member) count(l Lane) uint64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	if ours := &m.peers[l.Peer].ours; l.Receives {
		ours.Receives++
	} else {
		ours.Sends++
	}
	m.checkCounts(l.Peer)
	m.posted[l]++
	return m.posted[l]
}

// Wait waits until the requests have ended, or ctx or the job has.
func (c *Call) Wait(ctx context.Context, requests ...Request) error {
	for _, r := range requests {
		if err := c.block(ctx, r); err != nil {
			return fmt.Errorf("waiting for rank %d: %w", r.Peer, err)
		}
		if r.Err != nil {
			return fmt.Errorf("a message between it and rank %d: %w", r.Peer, r.Err)
		}
	}
	return nil
}

func (c *Call) block(ctx context.Context, r Request) error {
	if r.Ended() {
		return nil
	}
	c.await(r)
	defer c.await(Request{})
	select {
	case <-r.Done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-c.m.ctx.Done():
		return context.Cause(c.m.ctx)
	}
}

func (c *Call) await(r Request) {
	c.m.mu.Lock()
	defer c.m.mu.Unlock()
	c.m.waits++
	c.awaited, c.wait, c.stalled = r, c.m.waits, false
}
