package cluster

import (
	"cmp"
	"context"
	"sync"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
)

// Send sends src to another rank, which calls [Recv] with as many elements. It may wait
// until that rank does, so ranks that send to each other, or around a ring, need [SendRecv].
func Send[T any](ctx context.Context, c *Comm, s *lockstep.Stream, src *lockstep.Buffer[T], to int) error {
	return c.run(ctx, s, "Send", transferOf[T](), lane{peer: to, kind: sends}, func(k *call) {
		if k.requireOther(to) {
			k.exchange([]message{messageOf(k, to, src)}, nil, fewChunk)
		}
	})
}

// Recv fills dst with what another rank sends next.
func Recv[T any](ctx context.Context, c *Comm, s *lockstep.Stream, dst *lockstep.Buffer[T], from int) error {
	return receive(ctx, c, s, "Recv", dst, from)
}

func receive[T any](ctx context.Context, c *Comm, s *lockstep.Stream, name string, dst *lockstep.Buffer[T], from int) error {
	return c.run(ctx, s, name, transferOf[T](), lane{peer: from, kind: receives}, func(k *call) {
		if k.requireOther(from) {
			k.exchange(nil, []message{messageOf(k, from, dst)}, fewChunk)
		}
	})
}

// SendRecv is [Send] and [Recv] at the same time. The buffers may overlap, and both ranks may be this one.
func SendRecv[T any](ctx context.Context, c *Comm, s *lockstep.Stream, dst *lockstep.Buffer[T], from int, src *lockstep.Buffer[T], to int) error {
	// Neither half may wait for the other, since a peer may make its two calls one after the other.
	var receiver sync.WaitGroup
	var receiveErr error
	err := c.run(ctx, s, "SendRecv", transferOf[T](), lane{peer: to, kind: sends}, func(k *call) {
		switch {
		case to == k.rank && from == k.rank:
			copyBuffer(k, dst, src)
			k.sync()
		case k.requireOther(to):
			if out := messageOf(k, to, apart(k, src, dst)); k.OK() {
				receiver.Go(func() { receiveErr = receive(ctx, c, s, "SendRecv", dst, from) })
				k.exchange([]message{out}, nil, fewChunk)
			}
		}
	})
	receiver.Wait() // a failure of either half ends the other
	return cmp.Or(err, receiveErr)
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
