package cluster

import (
	"context"
	"fmt"
	"reflect"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/cluster/internal/member"
	"github.com/lockstep-go/lockstep/cluster/internal/transport"
	"github.com/lockstep-go/lockstep/internal/job"
)

// A Comm is one rank's link to the others, under one tag. Any goroutine can use it, until
// the function that it was given to returns.
type Comm struct {
	*rank
	tag int
}

// A rank is what all its Comms share.
type rank struct {
	member *member.Member
	place  place
	stages stagePool
}

func (c *Comm) valid() bool { return c != nil && c.rank != nil }

// Rank returns this rank's number, from 0.
func (c *Comm) Rank() int {
	if !c.valid() {
		return 0
	}
	return c.member.Rank()
}

// Size returns the number of ranks.
func (c *Comm) Size() int {
	if !c.valid() {
		return 0
	}
	return c.member.Size()
}

// maxTag leaves room for two of MPI's tags for each, of the 32767 that every library has.
const maxTag = 9999

// WithTag returns the same link, for calls that meet only those with the same tag, which
// is from 0 to 9999. Goroutines that communicate at the same time need a tag each, or their
// calls could meet in any order; that is an error when it is seen.
func (c *Comm) WithTag(tag int) *Comm {
	if !c.valid() {
		return nil
	}
	return &Comm{c.rank, tag}
}

// DetectDeadlocks promises that this rank makes one call at a time from now on, whatever the tags
// and the goroutines. A call that overlaps another is then an error.
//
// In return, ranks that have all promised this get [ErrDeadlock] if they wait for each other in
// calls that never meet, such as two that are both in [Recv]. Without the promise they go on
// waiting, since another goroutine could yet make the missing call.
func (c *Comm) DetectDeadlocks() {
	if c.valid() {
		c.member.OneCallAtATime()
	}
}

// A call is one function of the package at work.
type call struct {
	*job.Job
	ctx        context.Context
	comm       *Comm
	lane       *member.Call
	rank, size int
	what       string // all that the ranks must agree on, as an error would give it
	sealed     []byte // made by the first seal, after which the field what must not change
}

// collective runs a call that all ranks make. Its name and details must be the same on all.
func (c *Comm) collective(ctx context.Context, s *lockstep.Stream, name, details string, body func(*call)) error {
	return c.run(ctx, s, name, name+details, func(k *call) {
		k.onLane(name, member.Lane{Tag: 1 + 2*c.tag, Peer: transport.Any}, body)
	})
}

// run runs a call, and fails the job if the call fails.
func (c *Comm) run(ctx context.Context, s *lockstep.Stream, name, what string, body func(*call)) error {
	if !c.valid() {
		return fmt.Errorf("cluster.%s: %w: the Comm, or what should have one, is nil", name, lockstep.ErrArgument)
	}
	if err := c.member.Err(); err != nil {
		return err
	}
	err := job.RunContext(ctx, "cluster."+name, s, func(j *job.Job) {
		if j.Require(0 <= c.tag && c.tag <= maxTag, "the tag %d is not from 0 to %d", c.tag, maxTag) && j.Note(context.Cause(ctx)) {
			body(&call{Job: j, ctx: ctx, comm: c, rank: c.Rank(), size: c.Size(), what: what})
		}
	})
	if err != nil {
		return c.member.Fail(err)
	}
	return nil
}

// onLane calls body, with the sole use of a lane.
func (k *call) onLane(name string, l member.Lane, body func(*call)) {
	var err error
	if k.lane, err = k.comm.member.Begin(name, l); k.Note(err) {
		defer k.lane.End()
		body(k)
	}
}

// requireRank is [job.Job.Require] for a rank that the job has.
func (k *call) requireRank(rank int) bool {
	return k.Require(0 <= rank && rank < k.size, "there is no rank %d, of %d", rank, k.size)
}

// sync waits for the call's stream, and reports whether all is well. Ahead of the first
// message of a collective call, it keeps the others from finishing if this rank has faulted.
func (k *call) sync() bool { return k.OK() && k.Note(k.Stream.Sync(k.ctx)) }

// of describes the type of a call's elements, for its details.
func of[T any]() string { return " of " + reflect.TypeFor[T]().String() }

// ofSome describes their number too.
func ofSome[T any](n int) string { return fmt.Sprintf(" of %d %v", n, reflect.TypeFor[T]()) }
