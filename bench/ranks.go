package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/bench/peers"
	"github.com/lockstep-go/lockstep/cluster"
)

// rankVariable holds the device of a process that is one rank of a job. Its arguments are the C peer's.
const rankVariable = "LOCKSTEP_BENCH_RANK"

// A process is a command line, and what it adds to the environment. It prints how long its work took.
type process struct{ env, args []string }

// ranks compares package cluster with the same MPI from C, on one machine.
func (b *bench) ranks(ctx context.Context) {
	dir, err := os.MkdirTemp("", "lockstep-bench")
	if b.failed("ranks", err) {
		return
	}
	defer func() { b.failed("ranks", os.RemoveAll(dir)) }()
	mpiexec, err := exec.LookPath("mpiexec")
	if b.missing("MPI", err) {
		return
	}
	peer, peerErr := peers.BuildMPI(ctx, mpiexec, dir)
	self, err := os.Executable()
	if b.missing("the C peer", errors.Join(peerErr, err)) {
		return
	}
	devices := []string{"cpu"}
	if _, err := b.open("cuda"); !b.missing("CUDA", err) {
		devices = append(devices, "cuda")
	}
	heat, heatErr := exec.LookPath("heat")
	noHeat := b.missing("examples/heat, which go install puts on the path", heatErr)

	b.table("Work", "Lockstep", "Peer", "Its time", "Ratio")
	row := func(name, peer string, ours, theirs process) {
		if !b.wants(name) {
			return
		}
		if t, err := alternate(ctx, b.rounds, ours, theirs); !b.failed(name, err) {
			b.row(name, t[0].duration(), peer, t[1].duration(), t[1].over(t[0]).ratio())
		}
	}
	// Unbound, a rank has spare cores for its copies.
	job := func(ranks int, args ...string) []string {
		return append([]string{mpiexec, "--bind-to", "none", "-n", strconv.Itoa(ranks)}, args...)
	}
	many := min(runtime.NumCPU(), 8)
	for _, device := range devices {
		for _, w := range []struct {
			name, work            string
			ranks, bytes, repeats int
		}{
			{"message of 8 bytes", "send", 2, 8, 2000}, {"message of 256 MiB", "send", 2, 256 << 20, 6},
			{"exact all-reduce of 64 MiB", "allreduce", many, 64 << 20, 6},
		} {
			args := []string{w.work, strconv.Itoa(w.bytes), strconv.Itoa(w.repeats)}
			row(fmt.Sprintf("%s, %d ranks on %s", w.name, w.ranks, device), "C, in host memory",
				process{[]string{rankVariable + "=" + device}, append(job(w.ranks, self), args...)}, process{nil, append(job(w.ranks, peer), args...)})
		}
	}
	for _, size := range []struct{ n, steps string }{{"256", "600"}, {"512", "150"}} {
		if args := []string{heat, "-device", "cpu", "-n", size.n, "-steps", size.steps}; !noHeat {
			row(fmt.Sprintf("heat on %s³ cells, %d ranks of one core", size.n, many), "one process on as many",
				process{[]string{"GOMAXPROCS=1"}, job(many, args...)}, process{[]string{"GOMAXPROCS=" + strconv.Itoa(many)}, args})
		}
	}
}

var took = regexp.MustCompile(`took (\S+)`)

// alternate runs the processes in turn, and returns the times that they print.
func alternate(ctx context.Context, rounds int, processes ...process) ([]series, error) {
	times := make([]series, len(processes))
	for range rounds {
		for i, p := range processes {
			cmd := exec.CommandContext(ctx, p.args[0], p.args[1:]...)
			cmd.Env = append(os.Environ(), p.env...)
			out, err := cmd.CombinedOutput()
			found := took.FindSubmatch(out)
			if err != nil || found == nil {
				return nil, errors.Join(err, fmt.Errorf("%v printed: %s", p.args, out))
			}
			t, err := time.ParseDuration(string(found[1]))
			if err != nil {
				return nil, err
			}
			times[i] = append(times[i], t.Seconds())
		}
	}
	return times, nil
}

// runRank does what the C peer does, and checks the result.
func runRank(ctx context.Context, device string, args []string) error {
	var work string
	var size, repeats int
	if _, err := fmt.Sscan(strings.Join(args, " "), &work, &size, &repeats); err != nil {
		return err
	}
	return cluster.Run(ctx, func(ctx context.Context, c *cluster.Comm) error {
		dev, err := c.Open(device)
		if err != nil {
			return err
		}
		defer dev.Close()
		s, data := dev.Stream(), make([]float32, size/4)
		term := func(i, rank int) float32 { return float32(i%1021+rank) / 7 }
		for i := range data {
			data[i] = term(i, c.Rank())
		}
		x, err := lockstep.Upload(s, data)
		result, allocErr := lockstep.Alloc[float32](s, len(data))
		var start time.Time
		for i := -2; i < repeats && errors.Join(err, allocErr) == nil; i++ {
			if i == 0 {
				err, start = c.Barrier(ctx), time.Now()
			}
			switch {
			case work == "allreduce":
				err = errors.Join(err, cluster.AllReduce(ctx, c, s, result, x))
			case c.Rank() == i&1:
				err = errors.Join(err, cluster.Send(ctx, c, s, x, 1-c.Rank()))
			default:
				err = errors.Join(err, cluster.Recv(ctx, c, s, result, 1-c.Rank()))
			}
		}
		if err := errors.Join(err, allocErr, c.Barrier(ctx)); err != nil || c.Rank() > 0 {
			return err
		}
		elapsed, last := time.Since(start), len(data)-1

		want := 0.0 // which holds a few float32 exactly
		for rank := range c.Size() {
			if rank == 1 || work == "allreduce" {
				want += float64(term(last, rank))
			}
		}
		got, err := element(ctx, s, result, last)
		if err == nil && got != float32(want) {
			return fmt.Errorf("%w: got %v, want %v", errMismatch, got, want)
		}
		fmt.Println("took", elapsed/time.Duration(repeats))
		return err
	})
}
