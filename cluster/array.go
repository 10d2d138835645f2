package cluster

import (
	"context"
	"errors"
	"io"
	"reflect"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
)

// An Array has a T for each cell of a [Grid]. A rank holds its part and the halo around that in
// one buffer, and the halo's messages in another. The methods that take a context are collective,
// under the tag of the grid's [Comm].
type Array[T any, A Axes] struct {
	spread     array
	buffer     *lockstep.Buffer[T]
	all, inner lockstep.View[T, A]

	halo     *shuffle
	messages *mailbox // of that shuffle
}

// AnyArray is an [*Array] of any type.
type AnyArray interface{ untyped() array }

// An array is what the package needs of an Array. The zero value has no Comm, which every call refuses.
type array struct {
	*layout
	cells
	details string // its type and grid, on which the ranks must agree in each call
}

func (a *Array[T, A]) untyped() array {
	if a == nil || a.spread.layout == nil {
		return array{layout: new(layout)}
	}
	return a.spread
}

// NewArray returns an array of zeros on the stream's device. It is not collective.
func NewArray[T any, A Axes](s *lockstep.Stream, g *Grid[A]) (*Array[T, A], error) {
	a := new(Array[T, A])
	err := job.Run("cluster.NewArray", s, func(j *job.Job) {
		if !j.Require(g != nil && g.layout != nil, "the grid is nil") {
			return
		}
		l := g.layout
		b, err := lockstep.Alloc[T](s, l.padded.volume())
		if !j.Note(err) {
			return
		}
		view := func(w window) lockstep.View[T, A] {
			v, err := lockstep.NewStridedView(job.Slice(j, b, min(w.offset, b.Len()), b.Len()), trim[A](w.size), trim[A](w.strides))
			j.Note(err)
			return v
		}
		a.buffer, a.spread = b, array{l, cells{job.As[byte](j, b), reflect.TypeFor[T]()}, of[T]() + " on the grid " + l.text}
		a.all, a.inner = view(windowOn(box{size: l.padded}, l.padded, 0)), view(l.inPart(l.ours))

		rank, whole := l.comm.Rank(), a.spread.cells
		if a.messages = newMailbox(j, &l.comm.stages, packedBytes(whole.element, rank, l.haloIn, l.haloOut)); j.OK() {
			a.halo = planShuffle(j, rank, whole, l.haloIn, whole, l.haloOut, a.messages)
		}
	})
	if err != nil {
		_ = a.Close() // the first error says more
		return nil, err
	}
	return a, nil
}

// View returns this rank's part with the halo around it.
func (a *Array[T, A]) View() (v lockstep.View[T, A]) {
	if a != nil {
		v = a.all
	}
	return v
}

// Part returns this rank's part without the halo.
func (a *Array[T, A]) Part() (v lockstep.View[T, A]) {
	if a != nil {
		v = a.inner
	}
	return v
}

// Close frees this rank's memory. On the CPU, up to 32 MiB of messages are kept for other calls.
func (a *Array[T, A]) Close() error {
	if a == nil {
		return nil
	}
	return errors.Join(a.buffer.Close(), a.messages.close())
}

// collective runs a call on the array, under the tag of its grid's Comm.
func (a array) collective(ctx context.Context, s *lockstep.Stream, name string, body func(*call)) error {
	return a.comm.collective(ctx, s, name, a.details, body)
}

// Exchange fills the halo, edges and corners too, with the cells that it stands for. What lies
// beyond the end of an axis that is not periodic is left as it is, and can hold boundary values.
// Only neighbours wait for each other.
func (a *Array[T, A]) Exchange(ctx context.Context, s *lockstep.Stream) error {
	return a.untyped().collective(ctx, s, "Array.Exchange", func(k *call) { a.halo.run(k, fewChunk) })
}

// Flatten returns a new buffer with this rank's share of the whole array in row-major order, for
// [Sum], [Gather] and their like. It is as long as the rank's part. If only the first axis is
// cut it holds that part, and nothing is sent.
func (a *Array[T, A]) Flatten(ctx context.Context, s *lockstep.Stream) (share *lockstep.Buffer[T], err error) {
	u := a.untyped()
	err = u.collective(ctx, s, "Array.Flatten", func(k *call) {
		var err error
		share, err = lockstep.AllocUninitialized[T](k.Stream, u.shares.length(k.rank))
		k.Note(err)
		k.sync()
		k.agree()
		u.flatten(k, cells{job.As[byte](k.Job, share), u.element}, u.shares)
	})
	if err != nil {
		_ = share.Close() // the first error says more
		return nil, err
	}
	return share, nil
}

// Unflatten sets the array, but not its halo, from the shares of its elements in row-major
// order. They may have any lengths: one rank can give them all.
func (a *Array[T, A]) Unflatten(ctx context.Context, s *lockstep.Stream, share *lockstep.Buffer[T]) error {
	u := a.untyped()
	return u.collective(ctx, s, "Array.Unflatten", func(k *call) {
		flat := cells{job.As[byte](k.Job, apart(k, share, a.buffer)), u.element}
		shares := k.gatherCuts(share.Len())
		if k.Require(shares.total() == u.size.volume(), "the shares have %d elements, and the array has %d", shares.total(), u.size.volume()) {
			u.unflatten(k, flat, shares)
		}
	})
}

// Dump writes the bytes of the whole array, in row-major order, to the w of rank 0. That needs only
// 16 MiB of memory. On other ranks w is not used.
func (a *Array[T, A]) Dump(ctx context.Context, s *lockstep.Stream, w io.Writer) error {
	u := a.untyped()
	return u.collective(ctx, s, "Array.Dump", func(k *call) {
		k.Require(k.rank > 0 || w != nil, "the writer is nil")
		k.sync()
		k.agree()
		u.dump(k, func(data []byte) {
			_, err := w.Write(data)
			k.Note(err)
		})
		k.agree()
	})
}
