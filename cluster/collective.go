package cluster

import (
	"context"
	"fmt"
	"math/bits"
	"slices"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
)

// Broadcast copies the root's b to that of every other rank, which must be as long.
func Broadcast[T any](ctx context.Context, c *Comm, s *lockstep.Stream, b *lockstep.Buffer[T], root int) error {
	return c.collective(ctx, s, "Broadcast", fmt.Sprint(ofSome[T](b.Len()), " from rank ", root), func(k *call) {
		data := job.As[byte](k.Job, b)
		if k.requireRank(root) && k.sync() {
			k.agree()
			k.broadcast(data, root)
		}
	})
}

// broadcast sends data down a binomial tree.
func (k *call) broadcast(data *lockstep.Buffer[byte], root int) {
	node := (k.rank - root + k.size) % k.size
	step := 1 << bits.Len(uint(node))
	if node > 0 {
		k.exchange(nil, []message{{peer: (node - step/2 + root) % k.size, data: data}}, fewChunk)
	}
	for ; node+step < k.size; step *= 2 {
		k.exchange([]message{{peer: (node + step + root) % k.size, data: data}}, nil, fewChunk)
	}
}

// Gather puts the whole array of which each rank has a share in the root's dst, which
// must be as long. On other ranks dst is not used.
func Gather[T any](ctx context.Context, c *Comm, s *lockstep.Stream, dst, share *lockstep.Buffer[T], root int) error {
	return c.collective(ctx, s, "Gather", fmt.Sprint(of[T](), " to rank ", root), func(k *call) {
		k.requireRank(root)
		ours := messageOf(k, root, share)
		if shares := k.gatherCuts(share.Len()); k.rank == root {
			placeShare(k, dst, share, shares)
			k.exchange(nil, otherParts(k, dst, shares), k.manyChunk())
		} else {
			k.exchange([]message{ours}, nil, k.manyChunk())
		}
		k.agree() // or a rank that only sends would not learn that dst was unfit
	})
}

// AllGather is [Gather] to every rank.
func AllGather[T any](ctx context.Context, c *Comm, s *lockstep.Stream, dst, share *lockstep.Buffer[T]) error {
	return c.collective(ctx, s, "AllGather", ofSome[T](dst.Len()), func(k *call) {
		k.Require(dst != nil && share != nil, "a buffer is nil")
		shares := k.gatherCuts(share.Len())
		placeShare(k, dst, share, shares)
		spread(k, dst, shares)
	})
}

// placeShare copies this rank's share into the whole.
func placeShare[T any](k *call, whole, share *lockstep.Buffer[T], shares cuts) {
	k.Require(whole.Len() == shares.total(), "dst has %d elements, and the shares have %d", whole.Len(), shares.total())
	copyBuffer(k, part(k, whole, shares, k.rank), share)
}

// spread sends this rank's share of the whole to all others, and receives theirs.
func spread[T any](k *call, whole *lockstep.Buffer[T], shares cuts) {
	var out []message
	ours, in := job.As[byte](k.Job, part(k, whole, shares, k.rank)), otherParts(k, whole, shares)
	if ours.Len() > 0 {
		for _, m := range in {
			out = append(out, message{peer: m.peer, data: ours})
		}
	}
	k.exchange(out, slices.DeleteFunc(in, func(m message) bool { return m.data.Len() == 0 }), k.manyChunk())
}

// AllToAll sends each rank a part of src, and fills dst with a part from each. The parts are
// in the order of the ranks, and the counts give their lengths. Nil counts make them equal.
func AllToAll[T any](ctx context.Context, c *Comm, s *lockstep.Stream, dst *lockstep.Buffer[T], dstCounts []int, src *lockstep.Buffer[T], srcCounts []int) error {
	return c.collective(ctx, s, "AllToAll", of[T](), func(k *call) {
		dstParts, srcParts := k.divide("dst", dst.Len(), dstCounts), k.divide("src", src.Len(), srcCounts)
		k.Require(dstParts.length(k.rank) == srcParts.length(k.rank),
			"the rank sends itself %d elements, and expects %d", srcParts.length(k.rank), dstParts.length(k.rank))
		k.sync()
		k.agree()
		src := apart(k, src, dst)
		copyBuffer(k, part(k, dst, dstParts, k.rank), part(k, src, srcParts, k.rank))
		k.exchange(otherParts(k, src, srcParts), otherParts(k, dst, dstParts), k.manyChunk())
		k.agree() // only the receiver of a part can tell that its length is wrong
	})
}

// divide returns the cuts of a buffer's n elements for some counts.
func (k *call) divide(name string, n int, counts []int) cuts {
	if counts == nil {
		k.Require(n%k.size == 0, "%s has %d elements, which %d ranks cannot share equally", name, n, k.size)
	} else if k.Require(len(counts) == k.size, "%s has %d counts, for %d ranks", name, len(counts), k.size) &&
		k.Require(addsUpTo(counts, n), "%s has %d elements, and its counts are negative or do not add up to that", name, n) {
		return cutsOf(counts)
	}
	return evenCuts(n, k.size)
}

func addsUpTo(lengths []int, n int) bool {
	for _, length := range lengths {
		if length < 0 || length > n {
			return false
		}
		n -= length
	}
	return n == 0
}

func part[T any](k *call, b *lockstep.Buffer[T], parts cuts, i int) *lockstep.Buffer[T] {
	return job.Slice(k.Job, b, parts[i], parts[i+1])
}

// otherParts returns a message for each other rank's part. They start at the next rank, so
// that not all turn to the same one at once.
func otherParts[T any](k *call, b *lockstep.Buffer[T], parts cuts) (messages []message) {
	for i := 1; i < k.size; i++ {
		peer := (k.rank + i) % k.size
		messages = append(messages, messageOf(k, peer, part(k, b, parts, peer)))
	}
	return messages
}
