package cluster

import (
	"cmp"
	"context"
	"sync"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/cluster/internal/member"
	"github.com/lockstep-go/lockstep/internal/job"
)

// Send sends src to another rank, which calls [Recv] with as many elements. It may wait
// until that rank does, so ranks that send to each other, or around a ring, need [SendRecv].
func Send[T any](ctx context.Context, c *Comm, s *lockstep.Stream, src *lockstep.Buffer[T], to int) error {
	return c.transfer(ctx, s, "Send", transferOf[T](), to, false, func(k *call) {
		if k.requireOther(to) {
			k.exchange([]message{messageOf(k, to, src)}, nil, fewChunk)
		}
	})
}

// Recv fills dst with what another rank sends next.
func Recv[T any](ctx context.Context, c *Comm, s *lockstep.Stream, dst *lockstep.Buffer[T], from int) error {
	return c.transfer(ctx, s, "Recv", transferOf[T](), from, true, func(k *call) { receive(k, dst, from) })
}

func receive[T any](k *call, dst *lockstep.Buffer[T], from int) {
	if k.requireOther(from) {
		k.exchange(nil, []message{messageOf(k, from, dst)}, fewChunk)
	}
}

// SendRecv is [Send] and [Recv] at the same time. The buffers may overlap, and both ranks may be this one.
func SendRecv[T any](ctx context.Context, c *Comm, s *lockstep.Stream, dst *lockstep.Buffer[T], from int, src *lockstep.Buffer[T], to int) error {
	// Neither half may wait for the other, since a peer may make its two calls one after the other.
	var receiver sync.WaitGroup
	var receiveErr error
	err := c.transfer(ctx, s, "SendRecv", transferOf[T](), to, false, func(k *call) {
		if to == k.rank && from == k.rank {
			copyBuffer(k, dst, src)
			k.sync()
			return
		}
		k.requireOther(to)
		out := messageOf(k, to, apart(k, src, dst))
		if !k.OK() {
			return
		}
		if half, err := k.lane.Fork(c.laneTo(from, true)); k.Note(err) {
			receiver.Go(func() {
				defer half.End()
				receiveErr = c.run(ctx, s, "SendRecv", k.what, func(k *call) { k.lane = half; receive(k, dst, from) })
			})
			k.exchange([]message{out}, nil, fewChunk)
		}
	})
	receiver.Wait() // a failure of either half ends the other
	return cmp.Or(err, receiveErr)
}

// transfer runs a call that sends to a peer, or receives from it.
func (c *Comm) transfer(ctx context.Context, s *lockstep.Stream, name, what string, peer int, receives bool, body func(*call)) error {
	return c.run(ctx, s, name, what, func(k *call) { k.onLane(name, c.laneTo(peer, receives), body) })
}

func (c *Comm) laneTo(peer int, receives bool) member.Lane {
	return member.Lane{Tag: 2 + 2*c.tag, Peer: peer, Receives: receives}
}

func transferOf[T any]() string { return "a Send or Recv" + of[T]() }

func (k *call) requireOther(rank int) bool {
	return k.requireRank(rank) && k.Require(rank != k.rank, "only SendRecv can have a rank send to itself, by naming it twice")
}

// apart returns src, or a copy of it if writing dst would change it.
func apart[T any](k *call, src, dst *lockstep.Buffer[T]) *lockstep.Buffer[T] {
	if !src.Overlaps(dst) {
		return src
	}
	spare := job.Uninitialized[T](k.Job, src.Len())
	copyBuffer(k, spare, src)
	return spare
}
