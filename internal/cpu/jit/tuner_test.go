package jit

import (
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/lockstep-go/lockstep/internal/compiler/exec"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/amd64"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/emit"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/vectorize"
)

// scalarLayouts returns the layouts with scalar loops that k can have in a launch.
func scalarLayouts(k *ir.Kernel, isa emit.ISA, l *exec.Launch) []vectorize.Layout {
	p := newPlanner(k, isa.VectorBytes())
	choice := p.choose(l)
	return slices.DeleteFunc(choice.rivals(p, &program{Layout: choice.Layout, irregular: true}), func(l vectorize.Layout) bool { return !isScalar(l) })
}

func mustCompile(t *testing.T, k *ir.Kernel, layout vectorize.Layout, isa emit.ISA) *program {
	t.Helper()
	p, err := newProgram(k, layoutChoice{Layout: layout}, isa)
	if err != nil {
		t.Fatalf("%v: %v\n%v", layout, err, k)
	}
	t.Cleanup(func() { _ = p.Close() })
	return p
}

func TestScalarCode(t *testing.T) {
	j, scalar, sifted := newJudge(t), 0, 0
	for _, body := range kernels {
		k := compileSource(t, "", body)
		for _, isa := range machines(t) {
			programs := map[vectorize.Layout]*program{}
			for i, tr := range trials(k) {
				for _, layout := range scalarLayouts(k, isa, &exec.Launch{Grid: tr.grid, Group: tr.group}) {
					if programs[layout] == nil {
						programs[layout] = mustCompile(t, k, layout, isa)
					}
					if completed := j.check(t, k, programs[layout], tr, i%3 == 0); completed && layout.Sifts {
						sifted++
					} else if completed {
						scalar++
					}
				}
			}
		}
	}
	if scalar < 1000 || sifted < 50 {
		t.Errorf("only %d scalar and %d sifted launches had no fault", scalar, sifted)
	}
}

// TestShortScalarLoops pins how many branches the loop over a sparse row has, in its two versions.
func TestShortScalarLoops(t *testing.T) {
	for _, counter := range []string{"int", "int32"} {
		k := compileSource(t, "", "var s int32; for j, end := "+counter+"(in[i]), "+counter+"(in[i+1]); j < end; j++ { s += out[j] * in[in[j]] }; out[i] = s")
		var got []int
		for _, b := range allocated(k, vectorize.Layout{Lanes: 1, Task: [3]int{1, 1, 1}}, amd64.AVX2{}).Func.Blocks {
			if b.Loop == nil || b.Loop.Depth < 3 || b.Heat != lir.Hot {
				continue
			}
			if b == b.Loop.Header {
				got = append(got, 0)
			}
			for _, in := range append(b.Instrs, b.End) {
				if in.Op == lir.Poll || in.Op == lir.Branch {
					got[len(got)-1]++
				}
			}
		}
		if want := []int{2, 5}; !slices.Equal(got, want) {
			t.Errorf("%s: the loops have %v branches, want %v", counter, got, want)
		}
	}
}

func TestRivals(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	const sifts = -1 // times the lanes
	const sumColumn = "var s int32; for j := range n { s += in[j*len(out)+i] }; out[i] = s"
	for _, c := range []struct {
		options, body string
		grid          [3]int
		want          []int
	}{
		{"", "out[i] = in[i]", [3]int{1000, 1, 1}, nil},
		{"", "out[i] = in[i]", [3]int{1 << 14, 1, 1}, []int{32, 64, 8}},
		{"", sumColumn, [3]int{1000, 1, 1}, nil},
		{"", sumColumn, [3]int{2048, 1, 1}, []int{32, 64, 8}},
		{"", "out[i] = in[in[i]]", [3]int{1 << 13, 1, 1}, []int{1, 32, 8}},
		{"", "out[i] = in[in[i]]", [3]int{1, 1 << 13, 1}, []int{1}},
		{"", kernels["few walk"], [3]int{1 << 14, 1, 1}, []int{sifts * 64, 1, 32, 64, 8}},
		{"group=64", "out[t.LocalX()] = in[in[i]]", [3]int{64, 1, 1}, []int{1, 32, 64, 8}},
		{"group=64", "t.Barrier(); out[i] = in[in[i]]; t.Barrier(); out[0] = 1", [3]int{64, 1, 1}, []int{32, 64, 8}},
		{"group=64", kernels["subgroups"], [3]int{64, 1, 1}, nil},
	} {
		k, isa := compileSource(t, c.options, c.body), amd64.AVX2{}
		p := newPlanner(k, isa.VectorBytes())
		choice := p.choose(&exec.Launch{Grid: c.grid, Group: k.Group})
		first := cheapest(k, choice, isa)
		var got []int
		for _, l := range choice.rivals(p, &program{Layout: first.Layout, irregular: first.IsIrregular()}) {
			if got = append(got, l.Lanes); l.Sifts {
				got[len(got)-1] *= sifts
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s on %v: rivals of %v lanes, want %v", c.body, c.grid, got, c.want)
		}
	}
}

// rigged returns a tuner for a launch, whose clock says that a task takes cost(lanes).
func rigged(t *testing.T, k *ir.Kernel, grid [3]int, cost func(vectorize.Layout) time.Duration) *tuner {
	c := newCode(k, hostOrSkip(t), silent)
	c.tunes = true
	if grid[1] > 1 { // so that columns are walked in stacks
		c.large = 0
	}
	code, err := c.compile(c.choose(&exec.Launch{Grid: grid}))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	tn := code.(*tuner)
	tn.time = func(p *program, l *exec.Launch, lo, hi int) (exec.Fault, time.Duration) {
		return p.Run(l, lo, hi), cost(p.Layout) * time.Duration((hi-lo)*p.Task[0])
	}
	return tn
}

// Each thread must run once, however a launch is divided among sizes of batch.
func TestTunerRunsEachThreadOnce(t *testing.T) {
	j := newJudge(t)
	for _, body := range []string{
		"if v := in[i] & 7; v < 2 { for range v + 1 { out[i] += in[(i*7)%len(in)+n] } } else { out[i]++ }",
		"out[i] += in[t.X()*t.SizeY()+t.Y()+n] + 1",
	} {
		for _, grid := range [][3]int{{16411, 1, 1}, {131, 65, 2}} {
			k, r, used := compileSource(t, "", body), rand.New(rand.NewPCG(1, 1)), map[vectorize.Layout]bool{}
			tn := rigged(t, k, grid, func(l vectorize.Layout) time.Duration {
				used[l] = true
				return time.Duration(1+r.IntN(9)) * time.Microsecond
			})
			threads := grid[0] * grid[1] * grid[2]
			for n := range int64(2) {
				tn.credit.Store(1)
				tn.settled.Store(false)
				j.check(t, k, tn, trial{grid: grid, outBytes: 4 * threads, in: counting(threads), args: []int64{n}}, true)
			}
			if len(used) < 2 {
				t.Errorf("%s on %v: only %v ran", body, grid, used)
			}
		}
	}
}

func TestTunerFollowsTheFastest(t *testing.T) {
	k, grid := compileSource(t, "", "out[i] = in[in[i]]"), [3]int{1 << 14, 1, 1}
	l := trial{grid: grid, args: []int64{0}}.launch(k, make([]byte, 4*grid[0]), counting(grid[0]))
	var fastest int
	var spent, least time.Duration
	r := rand.New(rand.NewPCG(2, 2))
	tn := rigged(t, k, grid, func(l vectorize.Layout) time.Duration {
		cost := time.Duration(1000 * max(l.Lanes, fastest) / min(l.Lanes, fastest))
		if r.IntN(20) == 0 { // an interruption
			cost *= 50
		}
		return cost
	})
	timed := tn.time
	tn.time = func(p *program, l *exec.Launch, lo, hi int) (exec.Fault, time.Duration) {
		fault, took := timed(p, l, lo, hi)
		if spent += took; p.Lanes == fastest {
			least += took
		}
		return fault, took
	}
	for _, fastest = range []int{tn.lanes / 2, 1, tn.lanes} {
		for launches := 0; tn.best.Load().Lanes != fastest; launches++ {
			if tn.Run(l, 0, tn.Tasks(l)); launches == 5000 {
				t.Fatalf("it stays at %d lanes, when %d are fastest", tn.best.Load().Lanes, fastest)
			}
		}
	}
	spent, least = 0, 0
	for range 500 {
		tn.Run(l, 0, tn.Tasks(l))
	}
	if spent > least+least/20 {
		t.Errorf("rivals took %v of %v", spent-least, spent)
	}
}

func TestLaunchesOfAnotherSizeShareTheFirstCode(t *testing.T) {
	k := compileSource(t, "", "out[i] = in[in[i]]")
	compiled, err := Compile(k, bestOrSkip(t), silent)
	if err != nil {
		t.Fatal(err)
	}
	c := compiled.(*code)
	for _, threads := range []int{100, 1 << 13, 1 << 15} {
		c.Tasks(&exec.Launch{Grid: [3]int{threads, 1, 1}})
	}
	if len(c.made) != 1 {
		t.Errorf("the kernel was compiled %d times", len(c.made))
	}
	mustBeNative(t, c)
}

func TestShortRunsAreNotTuned(t *testing.T) {
	k, grid := compileSource(t, "", "out[i] = in[in[i]]"), [3]int{1000, 1, 1}
	tn := rigged(t, k, grid, func(vectorize.Layout) time.Duration { return 1 })
	tn.compile = func(vectorize.Layout) (*program, error) { panic("compiled for a microsecond of work") }
	if !newJudge(t).check(t, k, tn, trial{grid: grid, outBytes: 4000, in: counting(1000), args: []int64{0}}, true) {
		t.Error("the kernel faulted")
	}
}

func TestNarrowBatchIsFoundAfterAWiderWins(t *testing.T) {
	k, grid := compileSource(t, "", "out[i] = in[i]"), [3]int{1 << 14, 1, 1}
	vector := hostOrSkip(t).VectorBytes() / 4
	tn := rigged(t, k, grid, func(l vectorize.Layout) time.Duration {
		if l.Lanes == vector {
			return 100
		}
		return time.Duration(1000 + 20000/l.Lanes)
	})
	l := trial{grid: grid, args: []int64{0}}.launch(k, make([]byte, 4*grid[0]), counting(grid[0]))
	for !tn.settled.Load() {
		tn.Run(l, 0, tn.Tasks(l))
	}
	if got := tn.best.Load().Lanes; got != vector {
		t.Errorf("it settled on %d lanes, want %d", got, vector)
	}
}

func TestBriefRunsAreSeldomTimed(t *testing.T) {
	k, grid, timed := compileSource(t, "", "out[i] = in[in[i]]"), [3]int{1000, 1, 1}, 0
	tn := rigged(t, k, grid, func(vectorize.Layout) time.Duration { timed++; return 0 })
	l := trial{grid: grid, args: []int64{0}}.launch(k, make([]byte, 4*grid[0]), counting(grid[0]))
	for range 2000 {
		tn.Run(l, 0, tn.Tasks(l))
	}
	if timed < 2 || timed > 200 {
		t.Errorf("%d of 2000 launches were timed, want about one in %d", timed, briefSampling)
	}
}

// A launch of a few long tasks would wait for any that a slow rival runs.
func TestLongTasksAreSeldomRisked(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	k, risked := compileSource(t, "", "out[i] = in[in[i]]"), 0
	grid := [3]int{4 * newCode(k, hostOrSkip(t), silent).lanes, 1, 1}
	tn := rigged(t, k, grid, func(l vectorize.Layout) time.Duration {
		if l.Lanes == 1 {
			risked++
			return 10 * time.Second
		}
		return time.Second
	})
	l := trial{grid: grid, args: []int64{0}}.launch(k, make([]byte, 4*grid[0]), counting(grid[0]))
	for launch := range 50 {
		if tn.Run(l, 0, tn.Tasks(l)); launch < 6 && risked > 0 {
			t.Fatalf("scalar code ran in launch %d", launch)
		}
	}
	if risked != 1 {
		t.Errorf("scalar code ran %d times, want once", risked)
	}
}

// Several cores share a tuner, some of whose rivals cannot be compiled.
func TestTunerOnSeveralCores(t *testing.T) {
	k, grid := compileSource(t, "", "out[i] += in[in[i]]"), [3]int{1 << 14, 1, 1}
	tn := rigged(t, k, grid, func(l vectorize.Layout) time.Duration { return time.Duration(l.Lanes) * time.Millisecond })
	compile := tn.compile
	tn.compile = func(l vectorize.Layout) (*program, error) {
		if l.Lanes == 1 {
			return nil, errors.New("no memory")
		}
		return compile(l)
	}
	out, in := make([]byte, 4*grid[0]), counting(grid[0])
	l := trial{grid: grid, args: []int64{0}}.launch(k, out, in)
	var cores sync.WaitGroup
	for core := range 4 {
		cores.Go(func() {
			for task := core; task < tn.Tasks(l); task += 4 {
				tn.Run(l, task, task+1)
			}
		})
	}
	if cores.Wait(); !slices.Equal(out, in) {
		t.Error("some thread did not run exactly once")
	}
}
