package member

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/cluster/internal/transport"
)

const noticeTag = 0

// A notice is a message about the job itself. On the wire, Length bytes of text follow it.
type notice struct {
	header
	text string
}

type header struct {
	Kind   kind
	Stage  stage  // that the sender has reached
	GaveUp bool   // it has done so after a failure
	Wraps  uint16 // a bit for each of the sentinels that its failure wraps
	From   uint32
	Length uint32
	Counts counts // between the sender and the receiver
	Probe  probe
}

type kind uint8

const (
	failed kind = iota
	reached
	ping
	pong
	chasing
)

// maxText keeps a notice short enough to be sent without waiting for its receiver.
const maxText = 2000

// sentinels are the errors that errors.Is can find in the failure of another rank.
var sentinels = []error{
	lockstep.ErrArgument, lockstep.ErrClosed, lockstep.ErrAborted, lockstep.ErrNoDevice, lockstep.ErrOutOfMemory,
	lockstep.ErrDeviceLost, lockstep.ErrUnsupported, context.Canceled, context.DeadlineExceeded, ErrLost, ErrDeadlock,
}

// ErrLost marks a rank that does not answer.
var ErrLost = errors.New("its process is stopped or gone, or the link to it is down")

func failureNotice(err error) notice {
	text := err.Error()
	n := notice{header{Kind: failed}, strings.ToValidUTF8(text[:min(len(text), maxText)], "")}
	for i, sentinel := range sentinels {
		if errors.Is(err, sentinel) {
			n.Wraps |= 1 << i
		}
	}
	return n
}

// Error and Unwrap make the notice of a failure stand for its error.
func (n notice) Error() string { return n.text }

func (n notice) Unwrap() (wrapped []error) {
	for i, sentinel := range sentinels {
		if n.Wraps>>i&1 != 0 {
			wrapped = append(wrapped, sentinel)
		}
	}
	return wrapped
}

// tell sends a notice. The member is locked, here and below.
func (m *Member) tell(rank int, n notice) *transport.Request {
	n.From, n.Length, n.Counts = uint32(m.Rank()), uint32(len(n.text)), m.peers[rank].ours
	data, _ := binary.Append(nil, binary.LittleEndian, n.header) // it has a fixed size
	return transport.Send(m.transport, rank, noticeTag, append(data, n.text...))
}

func (m *Member) tellAll(n notice) (sent []*transport.Request) {
	for rank := range m.peers {
		if rank != m.Rank() {
			sent = append(sent, m.tell(rank, n))
		}
	}
	return sent
}

// ticks divide the timeout. Counting them, unlike the time, lets a whole job be suspended.
const ticks = 8

// listen receives notices and watches the peers, until ctx ends.
func (m *Member) listen(ctx context.Context) {
	ticker := time.NewTicker(m.timeout / ticks)
	defer ticker.Stop()
	inbox := make([]byte, binary.Size(header{})+maxText)
	r := transport.Recv(m.transport, transport.Any, noticeTag, inbox)
	for arrived := r.Done; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			m.watch()
		case <-arrived:
			if arrived = nil; r.Err == nil { // or else the peers will be lost
				m.hear(inbox)
				r = transport.Recv(m.transport, transport.Any, noticeTag, inbox)
				arrived = r.Done
			}
		}
		select {
		case m.changed <- struct{}{}:
		default:
		}
	}
}

func (m *Member) hear(data []byte) {
	var n notice
	size, _ := binary.Decode(data, binary.LittleEndian, &n.header) // the inbox is long enough
	n.text = string(data[size:][:n.Length])

	m.mu.Lock()
	defer m.mu.Unlock()
	from := int(n.From)
	p := &m.peers[from]
	p.silence = 0
	switch n.Kind {
	case failed:
		m.record(&RankError{from, n})
	case reached:
		p.stage, p.theirs, p.gaveUp = n.Stage, n.Counts, n.GaveUp
		m.checkCounts(from)
	case ping:
		if m.stage < leaving { // or that notice is the answer
			m.tell(from, notice{header: header{Kind: pong}})
		}
	case chasing:
		m.hearProbe(from, n.Probe, n.text)
	case pong:
	}
}

// watch pings the peers that this rank is waiting for, and gives up on those that stay silent.
// It starts a probe for each wait that has lasted since the last tick.
func (m *Member) watch() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.failure != nil && m.stage != running {
		m.lingered++
	}
	awaited := make([]bool, len(m.peers))
	for _, c := range m.calls {
		if c.awaited.Request == nil {
			continue
		}
		if c.stalled && m.stage == running {
			m.chase(c, probe{Origin: uint32(m.Rank()), Wait: c.wait}, "")
		}
		awaited[c.awaited.Peer], c.stalled = true, true
	}
	for rank := range m.peers {
		switch p := &m.peers[rank]; {
		case m.lingered > ticks && p.stage < m.stage:
			p.lost = true // it answers, but ignores the failure
		case p.silence >= ticks:
			p.lost = true
			m.fail(fmt.Errorf("rank %d has not answered for %v: %w", rank, m.timeout, ErrLost))
		case p.silence > 0:
			p.silence++
		case rank != m.Rank() && (awaited[rank] || p.stage < m.stage):
			p.silence = 1
			m.tell(rank, notice{header: header{Kind: ping}})
		}
	}
}
