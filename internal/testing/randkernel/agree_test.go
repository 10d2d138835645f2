package randkernel

import (
	"context"
	"flag"
	"fmt"
	"go/format"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/internal/testing/randkernel/grammar"
	"github.com/lockstep-go/lockstep/internal/testing/randkernel/trial"
	"github.com/lockstep-go/lockstep/internal/testing/randkernel/twin"
)

var (
	seedsFlag   = flag.String("seeds", "", "check the kernels with the seeds `first-last`")
	recordFlag  = flag.String("record", "", "keep the outcomes of twins in `file`")
	programFlag = flag.Int("program", 25, "build `n` kernels at a time; 1 also names each first, to find one that crashes")
	partingFlag = flag.Bool("parting", false, "check only the kernels whose subgroups go their own ways")
	reduceFlag  = flag.Duration("reduce", 0, "spend this long on reducing each kernel that disagrees")
)

const twinsPerProgram = 200

// seeds returns the seeds that the flag asks for, or else the first n.
func seeds(t *testing.T, n uint64) []uint64 {
	first, last := uint64(1), n
	if *seedsFlag != "" {
		if _, err := fmt.Sscanf(*seedsFlag, "%d-%d", &first, &last); err != nil || first > last {
			t.Fatalf("-seeds %s: want a range such as 1-2000", *seedsFlag)
		}
	}
	var all []uint64
	for i := range last - first + 1 {
		if !*partingFlag || grammar.New(first+i).SubgroupsPart {
			all = append(all, first+i)
		}
	}
	return all
}

func generate(seeds []uint64) []grammar.Case {
	cases := make([]grammar.Case, len(seeds))
	for i, seed := range seeds {
		cases[i] = grammar.New(seed)
	}
	return cases
}

// An oracle knows the outcomes of twins. It needs Go only for those not on record.
type oracle struct {
	record Record
	file   *os.File // where the record is kept, if anywhere
	judge  *twin.Judge
}

func newOracle(t *testing.T) *oracle {
	o := &oracle{record: Record{}}
	if *recordFlag == "" {
		return o
	}
	var err error
	if o.file, err = os.OpenFile(*recordFlag, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o644); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := o.file.Close(); err != nil {
			t.Error(err)
		}
	})
	if o.record, err = ReadRecord(o.file); err != nil {
		t.Fatalf("%s: %v", *recordFlag, err)
	}
	return o
}

func (o *oracle) twins(t *testing.T) *twin.Judge {
	if o.judge == nil {
		var err error
		if o.judge, err = twin.NewJudge(t.Context()); err != nil {
			t.Fatalf("twins that are not on record need the go command: %v", err)
		}
	}
	return o.judge
}

func (o *oracle) outcomes(t *testing.T, cases []grammar.Case) []trial.Outcome {
	missing := slices.DeleteFunc(slices.Clone(cases), func(c grammar.Case) bool { return o.record.Outcome(c) != "" })
	if len(missing) > 0 {
		o.learn(t, missing)
	}
	outcomes := make([]trial.Outcome, len(cases))
	for i, c := range cases {
		outcomes[i] = o.record.Outcome(c)
	}
	return outcomes
}

func (o *oracle) learn(t *testing.T, cases []grammar.Case) {
	outcomes, err := o.twins(t).Run(t.Context(), cases)
	if err != nil {
		t.Fatal(err)
	}
	var lines []byte
	for i, c := range cases {
		if outcomes[i].Faulted() && !c.MayFault { // its checks may be off
			t.Fatalf("%s should not fault, but its twin gives: %s", c.Name, outcomes[i])
		}
		lines = append(lines, o.record.Add(c, outcomes[i])...)
	}
	if o.file != nil {
		if _, err := o.file.Write(lines); err != nil {
			t.Fatal(err)
		}
	}
}

// A tally counts what one device did.
type tally struct {
	kernels, faulting, refused, wrong int
	took                              time.Duration
}

// This kernel has a loop that the JIT generates at two depths of scopes.
func TestSeedThatFoundABug(t *testing.T) {
	c := grammar.New(9949)
	want := runOne(t.Context(), devicetest.Open(t, "cpu:reference"), c)
	if got := runOne(t.Context(), devicetest.Open(t, "cpu"), c); got != want || symptomOf(want) != "" {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestDevicesAgreeWithTwins(t *testing.T) {
	const quickBatch, quickBatchOnDrivers = 150, 12
	o, devices := newOracle(t), devicetest.Checked(t)
	tallies := make([]tally, len(devices))
	for batch := range slices.Chunk(seeds(t, quickBatch), twinsPerProgram) {
		cases := generate(batch)
		wants := o.outcomes(t, cases)
		for d, dev := range devices {
			n := len(cases)
			if *seedsFlag == "" && !strings.HasPrefix(dev.Info().ID, "cpu") {
				n = min(n, quickBatchOnDrivers)
			}
			var got []trial.Outcome
			start := time.Now()
			for program := range slices.Chunk(cases[:n], max(*programFlag, 1)) {
				if *programFlag == 1 {
					t.Log(dev.Info().ID, program[0].Name)
				}
				got = append(got, Run(t.Context(), dev, program)...)
			}
			tallies[d].took += time.Since(start)
			for i := range got {
				tallies[d].kernels++
				if devicetest.LacksAtomics(dev, string(got[i])) {
					tallies[d].refused++
				} else if got[i] != wants[i] {
					tallies[d].wrong++
					t.Errorf("%s, seed %d:\n got %s\nwant %s%s", dev.Info().ID, batch[i], got[i], wants[i], o.reduced(t, dev, cases[i], wants[i]))
				} else if got[i].Faulted() {
					tallies[d].faulting++
				}
			}
		}
	}
	for d, dev := range devices {
		n := tallies[d]
		t.Logf("%s (%s): %d kernels, %d with faults, %d refused, %d wrong, in %.1f s", dev.Info().ID, dev.Info().Name, n.kernels, n.faulting, n.refused, n.wrong, n.took.Seconds())
	}
}

// reduced describes a small form of a case that dev gets wrong.
func (o *oracle) reduced(t *testing.T, dev *lockstep.Device, c grammar.Case, want trial.Outcome) string {
	if *reduceFlag == 0 {
		return ""
	}
	ctx, cancel := context.WithTimeout(t.Context(), *reduceFlag)
	defer cancel()
	ref := devicetest.Open(t, "cpu:reference")
	if runOne(ctx, ref, c) == want {
		c = Reduce(ctx, dev, ref, c)
		want = runOne(t.Context(), ref, c)
	} else {
		c = ReduceByTwin(ctx, dev, o.twins(t), c)
		want = o.outcomes(t, []grammar.Case{c})[0]
	}
	text, err := format.Source([]byte(c.Source()))
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("\nreduced to:\n%s%+v\n got %s\nwant %s", text, c.Launch, runOne(t.Context(), dev, c), want)
}
