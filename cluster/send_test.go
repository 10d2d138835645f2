package cluster_test

import (
	"errors"
	"flag"
	"slices"
	"sync"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/cluster"
)

// long is more elements than three rounds of chunks carry.
const long = 7<<16 + 1001

func (r *rank) neighbours() (left, right int) {
	return (r.Rank() + r.Size() - 1) % r.Size(), (r.Rank() + 1) % r.Size()
}

func ring(r *rank) {
	left, right := r.neighbours()
	for _, n := range []int{0, 1, long} {
		b := upload(r, count(r.Rank(), n))
		check(cluster.SendRecv(r.ctx, r.Comm, r.s, b, left, b, right))
		holds(r, "what came around the ring", b, count(left, n))
		if r.Rank() > 0 {
			check(cluster.Recv(r.ctx, r.Comm, r.s, b, left))
		}
		if right > 0 {
			check(cluster.Send(r.ctx, r.Comm, r.s, b, right))
		}
		holds(r, "what was passed on", b, count(r.Size()-1, n))
	}
}

// halves has the SendRecv of rank 0 meet a Send and a Recv that come one after the other.
func halves(r *rank) {
	left, right := r.neighbours()
	for _, n := range []int{1, long} {
		for _, sendsFirst := range []bool{false, true} {
			dst, src := alloc[int32](r, n), upload(r, count(r.Rank(), n))
			switch {
			case r.Rank() == 0:
				check(cluster.SendRecv(r.ctx, r.Comm, r.s, dst, left, src, right))
			case sendsFirst:
				check(cluster.Send(r.ctx, r.Comm, r.s, src, right))
				check(cluster.Recv(r.ctx, r.Comm, r.s, dst, left))
			default:
				check(cluster.Recv(r.ctx, r.Comm, r.s, dst, left))
				check(cluster.Send(r.ctx, r.Comm, r.s, src, right))
			}
			holds(r, "what came from the left", dst, count(left, n))
		}
	}
}

func goroutines(r *rank) {
	var all sync.WaitGroup
	errs, sums := make([]error, 8), make([]int32, 8)
	for tag := range errs {
		x, s := upload(r, count(tag, 1)), must(r.s.Device().NewStream())
		all.Go(func() {
			c := r.WithTag(tag)
			left, right := r.neighbours()
			if errs[tag] = cluster.SendRecv(r.ctx, c, s, x, left, x, right); errs[tag] == nil {
				sums[tag], errs[tag] = cluster.Sum(r.ctx, c, s, x)
			}
		})
	}
	all.Wait()
	check(errors.Join(errs...))
	for tag, sum := range sums {
		equal("a goroutine's sum", int(sum), tag*r.Size())
	}
}

func collectives(r *rank) {
	check(r.Barrier(r.ctx))
	equal("the ranks' values", must(cluster.AllGatherValues(r.ctx, r.Comm, int32(r.Rank()))), count(0, r.Size()))
	for _, n := range []int{0, 5, long} {
		root, whole, cuts := r.random.IntN(r.Size()), count(1, n), r.cut(n, r.Size())
		dst := alloc[int32](r, n)
		check(cluster.Gather(r.ctx, r.Comm, r.s, dst, shareOf(r, whole, cuts), root))
		check(cluster.Broadcast(r.ctx, r.Comm, r.s, dst, root))
		holds(r, "what was gathered and broadcast", dst, whole)
		check(lockstep.Fill(r.s, dst, 0))
		check(cluster.AllGather(r.ctx, r.Comm, r.s, dst, shareOf(r, whole, cuts)))
		holds(r, "what all gathered", dst, whole)

		var want []int32
		var srcCounts, dstCounts []int
		for from := range r.Size() {
			cuts := r.cut(n, r.Size())
			ours := count(from, n)[cuts[r.Rank()]:cuts[r.Rank()+1]]
			want, dstCounts = append(want, ours...), append(dstCounts, len(ours))
			for to := 0; to < r.Size() && from == r.Rank(); to++ {
				srcCounts = append(srcCounts, cuts[to+1]-cuts[to])
			}
		}
		dst = alloc[int32](r, len(want))
		check(cluster.AllToAll(r.ctx, r.Comm, r.s, dst, dstCounts, upload(r, count(r.Rank(), n)), srcCounts))
		holds(r, "what all sent", dst, want)
	}
	b := upload(r, slices.Repeat(count(r.Rank(), 1), r.Size()))
	check(cluster.AllToAll(r.ctx, r.Comm, r.s, b, nil, b, nil))
	holds(r, "what all sent in place", b, count(0, r.Size()))
}

var large = flag.Bool("large", false, "also send over 2 GiB, in 5 GiB of memory")

// past2GiB is a scenario for two ranks.
func past2GiB(r *rank) {
	const n = 1<<29 + 1<<20 + 3
	b := alloc[int32](r, n)
	ends := []*lockstep.Buffer[int32]{must(b.Slice(0, 5)), must(b.Slice(1<<29-2, 1<<29+3)), must(b.Slice(n-5, n))}
	for i := 0; i < len(ends) && r.Rank() == 0; i++ {
		check(lockstep.Write(r.s, ends[i], count(10*i+1, 5)))
	}
	check(cluster.Broadcast(r.ctx, r.Comm, r.s, b, 0))
	for i, end := range ends {
		holds(r, "a part of a long buffer", end, count(10*i+1, 5))
	}
}

func TestPast2GiB(t *testing.T) {
	if !*large {
		t.Skip("it needs -large")
	}
	if err := cluster.RunLocal(t.Context(), 2, play("cpu", past2GiB)); err != nil {
		t.Error(err)
	}
}
