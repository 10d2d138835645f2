// Heat relaxes the temperature in a cube until it is steady, on any number of ranks, and
// prints the SHA-256 of the whole field. That is the same however the work is shared, and
// if the job is stopped and goes on from a checkpoint with other ranks.
//
// The cube's top and bottom are cold, and each of its sides is joined to the opposite one.
//
// Usage:
//
//	[mpiexec -n ranks] heat [-n cells] [-tolerance t] [-steps n] [-checkpoint file] [-every steps] [-device names]
package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"log"
	"math"
	"os"
	"time"

	"github.com/lockstep-go/lockstep/cluster"
)

type options struct {
	n, steps, every    int
	tolerance          float64
	checkpoint, device string
	out, log           io.Writer // for rank 0
}

// A round is the steps from one look at the residual to the next.
const round = 50

func main() {
	log.SetFlags(0)
	o := options{out: os.Stdout, log: os.Stderr}
	flag.IntVar(&o.n, "n", 48, "the `number` of cells along each side")
	flag.Float64Var(&o.tolerance, "tolerance", 1e-4, "stop when a step changes the cells by less than `this`, as a root mean square")
	flag.IntVar(&o.steps, "steps", 100000, "stop after so many `steps` in any case")
	flag.StringVar(&o.checkpoint, "checkpoint", "", "keep a checkpoint in this `file`, and go on from it if it exists")
	flag.IntVar(&o.every, "every", 200, "the `steps` between checkpoints; the last step has one too")
	flag.StringVar(&o.device, "device", "auto", "the `devices` that the ranks on a machine take turns at, such as cuda,cpu")
	flag.Parse()
	if flag.NArg() > 0 || o.n < 1 || o.steps < 1 || o.every < 1 || !(o.tolerance >= 0) {
		log.Fatal("heat takes only flags, and positive numbers; -help lists them")
	}
	if err := cluster.Run(context.Background(), o.run); err != nil {
		log.Fatal(err)
	}
}

// progress is what a checkpoint holds beside the field.
type progress struct {
	Step     int
	Residual float64
}

func (o options) run(ctx context.Context, c *cluster.Comm) error {
	c.DetectDeadlocks()
	if c.Rank() > 0 {
		o.out, o.log = io.Discard, io.Discard
	}
	dev, err := c.Open(o.device)
	if err != nil {
		return err
	}
	defer dev.Close()
	s := dev.Stream()
	f, err := newField(ctx, c, s, o.n)
	if err != nil {
		return err
	}
	fmt.Fprintf(o.log, "%v, rank 0 on %v\n", f.grid, dev)

	p := progress{Residual: math.MaxFloat64}
	if o.checkpoint != "" {
		if note, err := cluster.Load(ctx, c, s, o.checkpoint, f.u); err == nil {
			if err := json.Unmarshal(note, &p); err != nil {
				return fmt.Errorf("%s is another program's: %w", o.checkpoint, err)
			}
			fmt.Fprintln(o.log, "going on from step", p.Step)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	began := time.Now()
	done := func() bool { return p.Residual <= o.tolerance || p.Step >= o.steps }
	for shown := began; !done(); {
		steps := min(round-p.Step%round, o.every-p.Step%o.every, o.steps-p.Step)
		residual, err := f.advance(ctx, steps)
		if err != nil {
			return err
		}
		if p.Step += steps; p.Step%round == 0 { // so that a run ends alike wherever it was stopped
			p.Residual = residual
		}
		if o.checkpoint != "" && (p.Step%o.every == 0 || done()) {
			note, _ := json.Marshal(p) // its numbers are finite
			if err := cluster.Save(ctx, c, s, o.checkpoint, note, f.u); err != nil {
				return err
			}
		}
		if time.Since(shown) > 2*time.Second {
			fmt.Fprintf(o.log, "step %d, residual %.3g\n", p.Step, residual)
			shown = time.Now()
		}
	}
	fmt.Fprintf(o.log, "took %v\n", time.Since(began).Round(time.Millisecond))

	hash := sha256.New()
	if err := f.u.Dump(ctx, s, hash); err != nil {
		return err
	}
	state := "steady"
	if p.Residual > o.tolerance {
		state = "not yet steady"
	}
	_, err = fmt.Fprintf(o.out, "%s after %d steps\n%x\n", state, p.Step, hash.Sum(nil))
	return err
}
