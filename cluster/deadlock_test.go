package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lockstep-go/lockstep/cluster"
)

func (r *rank) recv(from int) error {
	return cluster.Recv(r.ctx, r.Comm, r.s, alloc[int32](r, 1), from)
}
func (r *rank) send(to int) error { return cluster.Send(r.ctx, r.Comm, r.s, alloc[int32](r, 1), to) }

func recvFromLeft(r *rank) error {
	r.DetectDeadlocks()
	left, _ := r.neighbours()
	return r.recv(left)
}

// late is long enough for some probes.
const late = 600 * time.Millisecond

// onFour runs some jobs of four ranks at the same time, since they mostly wait, and judges each.
func onFour(t *testing.T, jobs map[string]func(*rank) error, right func(name string, err error) bool) {
	t.Setenv("LOCKSTEP_CLUSTER_TIMEOUT", "1200ms")
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var all sync.WaitGroup
	for name, do := range jobs {
		all.Go(func() {
			if err := cluster.RunLocal(ctx, 4, play("", func(r *rank) { check(do(r)) })); !right(name, err) {
				t.Errorf("%q: got %v", name, err)
			}
		})
	}
	all.Wait()
}

func TestDeadlocks(t *testing.T) {
	promising := func(do func(*rank) error) func(*rank) error {
		return func(r *rank) error { r.DetectDeadlocks(); return do(r) }
	}
	onFour(t, map[string]func(*rank) error{
		"rank 0 waits in Recv for rank 3, rank 3 waits in Recv for rank 2, rank 2 waits in Recv for rank 1, rank 1 waits in Recv for rank 0": recvFromLeft,
		"deadlock: rank 2 waits in Recv for rank 3, rank 3 waits in Recv for rank 2": promising(func(r *rank) error {
			time.Sleep(time.Duration(r.Rank()) * late / 3)
			return r.recv([]int{1, 2, 3, 2}[r.Rank()])
		}),
		"rank 0 waits in Barrier for rank 1, rank 1 waits in Recv for rank 0": promising(func(r *rank) error {
			if r.Rank() == 1 {
				return r.recv(0)
			}
			return r.Barrier(r.ctx)
		}),
		"waits in Send for": promising(func(r *rank) error { return cluster.Send(r.ctx, r.Comm, r.s, alloc[int32](r, 1<<14), r.Rank()^1) }),
		"rank 0 waits in SendRecv for rank 1, rank 1 waits in Recv for rank 0": promising(func(r *rank) error {
			switch r.Rank() {
			case 0:
				return cluster.SendRecv(r.ctx, r.Comm, r.s, alloc[int32](r, 1), 1, alloc[int32](r, 1), 1)
			case 1:
				return errors.Join(r.recv(0), r.recv(0))
			}
			return nil
		}),
		"waits in Barrier for": promising(func(r *rank) error { return r.WithTag(r.Rank() % 2).Barrier(r.ctx) }),
		// No goroutine could make another collective call, so this needs no promise.
		"waits in Array.Exchange for": func(r *rank) error {
			var arrays []*cluster.Array[int32, [2]int]
			for _, halo := range []cluster.GridOption{cluster.Halo(0, 1), cluster.Halo(1, 0)} {
				arrays = append(arrays, must(cluster.NewArray[int32](r.s, must(cluster.NewGrid(r.ctx, r.Comm, [2]int{2, 2}, cluster.Parts(2, 2), halo)))))
			}
			return arrays[[]int{0, 1, 1, 0}[r.Rank()]].Exchange(r.ctx, r.s)
		},
	}, func(want string, err error) bool {
		return errors.Is(err, cluster.ErrDeadlock) && strings.Contains(err.Error(), want)
	})
}

func TestSlowRanksAreNoDeadlock(t *testing.T) {
	onFour(t, map[string]func(*rank) error{
		"each is busy in turn": func(r *rank) (err error) {
			r.DetectDeadlocks()
			left, right := r.neighbours()
			for turn := range r.Size() {
				if r.Rank() == turn {
					time.Sleep(late)
					err = errors.Join(err, r.send(right), r.recv(left))
				} else {
					err = errors.Join(err, r.recv(left), r.send(right))
				}
			}
			return errors.Join(err, r.Barrier(r.ctx))
		},
		"one rank has a goroutine that sends": func(r *rank) error {
			left, right := r.neighbours()
			if r.Rank() != 2 {
				return errors.Join(recvFromLeft(r), r.send(right))
			}
			sent := make(chan error)
			time.AfterFunc(late, func() { sent <- r.send(right) })
			return errors.Join(r.recv(left), <-sent)
		},
		"the send of a SendRecv is slow": func(r *rank) error {
			r.DetectDeadlocks()
			if r.Rank() == 0 { // and its receive waits for rank 1, which waits for that send
				return cluster.SendRecv(r.ctx, r.Comm, r.s, alloc[int32](r, 1), 1, alloc[int32](r, 1<<14), 2)
			}
			if r.Rank() == 1 {
				return errors.Join(r.recv(2), r.send(0))
			}
			if r.Rank() == 2 {
				time.Sleep(late)
				return errors.Join(cluster.Recv(r.ctx, r.Comm, r.s, alloc[int32](r, 1<<14), 0), r.send(1))
			}
			return nil
		},
	}, func(_ string, err error) bool { return err == nil })
}

func TestOtherCallsThatNeverMeet(t *testing.T) {
	onFour(t, map[string]func(*rank) error{
		"DetectDeadlocks allows one at a time": func(r *rank) error {
			if r.DetectDeadlocks(); r.Rank() > 0 {
				<-r.ctx.Done()
				return nil
			}
			other := make(chan error)
			go func() { other <- r.WithTag(1).Barrier(r.ctx) }()
			return errors.Join(r.Barrier(r.ctx), <-other)
		},
		"it has finished, and rank": func(r *rank) error {
			if r.Rank()%2 == 1 {
				return cluster.Send(r.ctx, r.WithTag(1), r.s, alloc[int32](r, 0), r.Rank()-1)
			}
			return r.recv(r.Rank() + 1)
		},
	}, func(want string, err error) bool { return strings.Contains(fmt.Sprint(err), want) })
}
