package kerneltest_test

import (
	"errors"
	"fmt"
	"math/bits"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kerneltest"
)

func run(t *testing.T, s lockstep.Shape, body func(kernel.Thread)) {
	t.Helper()
	if err := kerneltest.Run(s, body); err != nil {
		t.Fatal(err)
	}
}

func TestPositions(t *testing.T) {
	seen := map[[3]int]bool{}
	run(t, lockstep.Grid(5, 6, 3).Group(2, 3, 2), func(k kernel.Thread) {
		x, y, z := k.X(), k.Y(), k.Z()
		seen[[3]int{x, y, z}] = k.InGrid()
		got := []int{k.LocalX(), k.LocalY(), k.LocalZ(), k.GroupX(), k.GroupY(), k.GroupZ(),
			k.SizeX(), k.SizeY(), k.SizeZ(), k.GroupsX(), k.GroupsY(), k.GroupsZ(), k.GroupSize()}
		if want := []int{x % 2, y % 3, z % 2, x / 2, y / 3, z / 2, 5, 6, 3, 3, 2, 2, 12}; !slices.Equal(got, want) {
			t.Errorf("thread %d,%d,%d: got %v, want %v", x, y, z, got, want)
		}
	})
	if len(seen) != 6*6*4 || !seen[[3]int{4, 5, 2}] || seen[[3]int{5, 5, 2}] {
		t.Errorf("%d threads ran: %v", len(seen), seen)
	}
}

func TestThreadsTakeTurns(t *testing.T) {
	var order []string
	run(t, lockstep.Grid(4).Group(2), func(k kernel.Thread) {
		order = append(order, fmt.Sprint("a", k.X()))
		k.Barrier()
		order = append(order, fmt.Sprint("b", k.X()))
	})
	if got, want := strings.Join(order, " "), "a0 a1 b0 b1 a2 a3 b2 b3"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestEachSharedIsFresh(t *testing.T) {
	counter := func(k kernel.Thread) *int32 { return kernel.Shared[int32](k) }
	run(t, lockstep.Grid(12).Group(4), func(k kernel.Thread) {
		a, b := counter(k), counter(k)
		kernel.AtomicAdd(a, 1)
		kernel.AtomicAdd(b, 10)
		k.Barrier()
		if *a != 4 || *b != 40 {
			t.Errorf("thread %d sees %d and %d, want 4 and 40", k.X(), *a, *b)
		}
	})
}

func TestSubgroups(t *testing.T) {
	run(t, lockstep.Grid(16, 8).Group(16, 4), func(k kernel.Thread) {
		i := k.X() + 16*k.Y()
		first := i &^ 31
		if got, want := kernel.Shuffle(k, i, k.Lane()-1), first+(i+31)%32; got != want {
			t.Errorf("thread %d: Shuffle gives %d, want %d", i, got, want)
		}
		if got, want := kernel.Ballot(k, i%33 == 0), uint32(1)<<(first/32); got != want {
			t.Errorf("thread %d: Ballot gives %#x, want %#x", i, got, want)
		}
		if got, want := kernel.Reduce(k, i, func(a, b int) int { return a + b }), 32*first+31*16; got != want {
			t.Errorf("thread %d: Reduce gives %d, want %d", i, got, want)
		}
	})
}

func TestFaults(t *testing.T) {
	wait := func(k kernel.Thread) {
		k.Barrier() // fault: barrier in a helper
	}
	text, err := os.ReadFile("run_test.go")
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(string(text), "\n")
	for _, c := range []struct {
		name   string // also marks the line of the fault
		shape  lockstep.Shape
		thread [3]int
		cause  string
		body   func(kernel.Thread)
	}{
		{"lowest thread in a later group", lockstep.Grid(4, 2).Group(2, 2), [3]int{3, 0, 0}, "panic: no", func(k kernel.Thread) {
			if k.Y() == 1 || k.X() == 3 {
				panic("no") // fault: lowest thread in a later group
			}
		}},
		{"group leaves at the barrier", lockstep.Grid(4).Group(4), [3]int{2, 0, 0}, "divide by zero", func(k kernel.Thread) {
			_, _ = bits.Div(0, 1, uint(k.X()-2)) // fault: group leaves at the barrier
			k.Barrier()
			panic("passed the barrier")
		}},
		{"early return", lockstep.Grid(4).Group(4), [3]int{0, 0, 0}, "diverged: thread [1 0 0]", func(k kernel.Thread) {
			if k.X() > 0 {
				k.Barrier() // fault: early return
			}
		}},
		{"barrier in a helper", lockstep.Grid(4).Group(4), [3]int{3, 0, 0}, "diverged", func(k kernel.Thread) {
			if k.X() < 3 {
				wait(k)
				return
			}
			wait(k)
		}},
		{"skipped Shared", lockstep.Grid(4).Group(4), [3]int{0, 0, 0}, "diverged", func(k kernel.Thread) {
			if k.X() == 2 {
				kernel.Shared[int](k) // fault: skipped Shared
			}
		}},
		{"other Shared", lockstep.Grid(4).Group(4), [3]int{1, 0, 0}, "diverged", func(k kernel.Thread) {
			if k.X() == 0 {
				kernel.Shared[int](k) // fault: other Shared
			}
			kernel.Shared[bool](k)
		}},
		{"no group shape", lockstep.Grid(4), [3]int{}, "no group shape", func(k kernel.Thread) {
			k.LocalIndex() // fault: no group shape
		}},
		{"half a subgroup", lockstep.Grid(64).Group(64), [3]int{48, 0, 0}, "diverged: thread [32 0 0]", func(k kernel.Thread) {
			if k.X() < 48 {
				kernel.Ballot(k, true) // fault: half a subgroup
			}
		}},
		{"barrier after an early subgroup", lockstep.Grid(64).Group(64), [3]int{0, 0, 0}, "diverged", func(k kernel.Thread) {
			if kernel.Ballot(k, k.X() == 40) != 0 {
				k.Barrier() // fault: barrier after an early subgroup
			}
		}},
		{"partial subgroup", lockstep.Grid(48).Group(48), [3]int{}, "multiple of 32", func(k kernel.Thread) {
			kernel.Ballot(k, true) // fault: partial subgroup
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			goroutines := runtime.NumGoroutine()
			err := kerneltest.Run(c.shape, c.body)
			f, ok := errors.AsType[*lockstep.FaultError](err)
			if !ok || f.Thread != c.thread || !strings.Contains(f.Error(), c.cause) {
				t.Fatalf("got %v, want %q in thread %v", err, c.cause, c.thread)
			}
			if !strings.HasSuffix(f.File, "run_test.go") || !strings.HasSuffix(lines[f.Line-1], "// fault: "+c.name) {
				t.Errorf("wrong place: %v", f)
			}
			if n := runtime.NumGoroutine() - goroutines; n > 0 {
				t.Errorf("%d threads left waiting", n)
			}
		})
	}
}

func TestShapes(t *testing.T) {
	never := func(k kernel.Thread) { t.Errorf("thread %d ran", k.X()) }
	for _, s := range []lockstep.Shape{
		{}, lockstep.Grid(-1), lockstep.Grid(1, 1, 1, 1), lockstep.Grid(1<<32, 1<<32),
		lockstep.Grid(4).Group(), lockstep.Grid(4).Group(0),
		lockstep.Grid(4).Group(33, 32),
	} {
		if err := kerneltest.Run(s, never); !errors.Is(err, lockstep.ErrArgument) {
			t.Errorf("%v: got %v, want ErrArgument", s, err)
		}
	}
	run(t, lockstep.Grid(0), never)
	run(t, lockstep.Grid(4, 0).Group(3, 3), never)
}
