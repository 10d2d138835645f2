package member

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/lockstep-go/lockstep/cluster/internal/transport"
)

// ErrDeadlock marks ranks that wait for each other, and of which none can go on.
var ErrDeadlock = errors.New("deadlock")

// A probe looks for a deadlock by edge chasing, as in the algorithm of Chandy, Misra and Haas.
//
// A call that has waited for a whole tick sends one to its peer. The peer passes it on only if
// it has not posted the other end of that message, and cannot until a wait of its own has ended.
// So a probe that comes back to the wait where it began proves a deadlock, however long it took.
type probe struct {
	Origin, Hops uint32
	Wait         uint64 // the number of the origin's wait

	// The message that the sender waits for.
	Tag      uint32
	Receives bool
	Number   uint64
}

// chase sends a probe along the wait of c, and adds that to its text. The member is locked, here and below.
func (m *Member) chase(c *Call, p probe, text string) {
	r := c.awaited
	p.Hops, p.Tag, p.Receives, p.Number = p.Hops+1, uint32(r.Tag), r.Receives, r.number
	text += fmt.Sprintf("rank %d waits in %s for rank %d", m.Rank(), c.name, r.Peer)
	m.tell(r.Peer, notice{header{Kind: chasing, Probe: p}, text[:min(len(text), maxText)]})
}

func (m *Member) hearProbe(from int, p probe, text string) {
	missing := Lane{int(p.Tag), from, !p.Receives}
	if m.posted[missing] >= p.Number {
		return
	}
	switch c := m.blocker(missing); {
	case c == nil && m.stage == finished:
		m.fail(fmt.Errorf("it has finished, and rank %d still waits for it", from))
	case c == nil || !c.stalled || c.awaited.Ended() || m.stage != running:
	case int(p.Origin) == m.Rank() && p.Wait == c.wait:
		m.fail(fmt.Errorf("%w: %s", ErrDeadlock, text))
	case int(p.Origin) <= m.Rank() && int(p.Hops) < 2*m.Size(): // a ring is left to its lowest rank
		m.chase(c, p, text+", ")
	}
}

// blocker returns a call whose wait must end before this rank can post on a lane. It returns nil
// if there may be none, since another goroutine could begin a call there at any time.
func (m *Member) blocker(l Lane) *Call {
	oldest := cmp.Or(m.calls[l], m.calls[Lane{Tag: l.Tag, Peer: transport.Any}])
	if oldest != nil || !m.serial {
		return oldest
	}
	for _, c := range m.calls {
		if c.stalled && (oldest == nil || c.wait < oldest.wait) {
			oldest = c
		}
	}
	return oldest
}
