package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/cluster/internal/member"
	"github.com/lockstep-go/lockstep/cluster/internal/mpi"
	"github.com/lockstep-go/lockstep/cluster/internal/transport"
)

// A RankError has the Err that failed a job, and the Rank where that arose. On other ranks
// Err has the same text, and wraps the same of the errors that packages lockstep and
// context define.
type RankError = member.RankError

// ErrRankLost marks a rank that has not answered for a minute, or for the duration in
// LOCKSTEP_CLUSTER_TIMEOUT. One that is only busy does answer.
var ErrRankLost = member.ErrLost

// ErrDeadlock marks ranks that wait for each other in calls that can never meet. The error
// names them and their calls. See [Comm.DetectDeadlocks].
var ErrDeadlock = member.ErrDeadlock

// Run calls f as one rank of the job that mpiexec or srun has started, or else as the only
// rank. The context that f gets also ends when the job fails.
//
// Run returns once f has on all ranks. If any returned an error, or the job failed, they
// all return the [*RankError] of the lowest such rank. Under a launcher it can be called once,
// and all ranks must call it within a minute of each other, or LOCKSTEP_CLUSTER_TIMEOUT if that is more.
func Run(ctx context.Context, f func(context.Context, *Comm) error) error {
	launcher := mpi.FindLauncher()
	if launcher == nil {
		return RunLocal(ctx, 1, f)
	}
	timeout, err := prepare(ctx, f)
	if err != nil {
		return err
	}
	// Not every launcher ends the job for a rank that has failed before it joined.
	limit := max(timeout, time.Minute)
	joining, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("some rank has not joined in %v (see LOCKSTEP_CLUSTER_TIMEOUT): %w", limit, ErrRankLost))
	defer cancel()
	t, err := launcher.Join(joining)
	if err != nil {
		return fmt.Errorf("cluster: %w", err)
	}
	return runRank(ctx, t, timeout, func(ctx context.Context, c *Comm) error {
		c.shareCores()
		return f(ctx, c)
	})
}

// maxLocalRanks bounds the memory of [RunLocal], which grows with the square of the ranks.
const maxLocalRanks = 1024

// RunLocal is like [Run], but has up to 1024 ranks as goroutines of this process, and uses
// no MPI. It suits tests, and a machine with several GPUs.
func RunLocal(ctx context.Context, ranks int, f func(context.Context, *Comm) error) error {
	timeout, err := prepare(ctx, f)
	if err != nil {
		return err
	}
	if ranks < 1 || ranks > maxLocalRanks {
		return fmt.Errorf("cluster: %w: a process can have 1 to %d ranks, not %d", lockstep.ErrArgument, maxLocalRanks, ranks)
	}
	ends, errs := transport.Local(ranks), make([]error, ranks)
	var others sync.WaitGroup
	for rank := 1; rank < ranks; rank++ {
		others.Go(func() { errs[rank] = runRank(ctx, ends[rank], timeout, f) })
	}
	errs[0] = runRank(ctx, ends[0], timeout, f)
	others.Wait()
	// The rank where the failure arose has the error itself, and not only its text.
	if failure, ok := errs[0].(*RankError); ok { //nolint:errorlint // Leave does not wrap it
		return cmp.Or(errs[failure.Rank], errs[0])
	}
	return cmp.Or(errs...)
}

// prepare checks the arguments of a run, and returns its timeout.
func prepare(ctx context.Context, f func(context.Context, *Comm) error) (time.Duration, error) {
	if ctx == nil || f == nil {
		return 0, fmt.Errorf("cluster: %w: the context or the function is nil", lockstep.ErrArgument)
	}
	text := cmp.Or(os.Getenv("LOCKSTEP_CLUSTER_TIMEOUT"), "1m")
	timeout, err := time.ParseDuration(text)
	if err != nil || timeout < 100*time.Millisecond {
		return 0, fmt.Errorf("cluster: %w: LOCKSTEP_CLUSTER_TIMEOUT is %q: want a duration of at least 100ms, such as 10m", lockstep.ErrArgument, text)
	}
	return timeout, nil
}

// runRank lets a panic of f end the process, upon which the launcher ends the job.
func runRank(ctx context.Context, t transport.Transport, timeout time.Duration, f func(context.Context, *Comm) error) error {
	m := member.New(ctx, t, timeout)
	c := &Comm{rank: &rank{member: m}}
	defer c.stages.close()
	returned := false
	defer func() {
		if !returned {
			_ = m.Fail(errors.New("its function has panicked, or called runtime.Goexit")) // the others return it
			go func() { _ = m.Leave() }()                                                 // which must not hold up a panic
		}
	}()
	err := c.findPlace(m.Context())
	if err == nil {
		err = f(m.Context(), c)
	}
	if returned = true; err != nil {
		_ = m.Fail(err) // Leave returns it
	}
	return m.Leave()
}
