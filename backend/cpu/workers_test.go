package cpu

import (
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lockstep-go/lockstep/internal/compiler/exec"
)

type tasksFunc func(lo, hi int) exec.Fault

func (f tasksFunc) run(lo, hi int) exec.Fault { return f(lo, hi) }

func TestEveryTaskRunsOnceAndTheLowestFaultWins(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	var p workerPool
	for _, tasks := range []int{1, 2, 3, 5, 8, 9, 63, 1000, 10007} {
		for _, expected := range []time.Duration{0, minParallelWork, 100 * minChunkWork, time.Hour} {
			runs := make([]atomic.Int32, tasks)
			fault, _ := p.run(tasksFunc(func(lo, hi int) exec.Fault {
				for i := lo; i < hi; i++ {
					runs[i].Add(1)
				}
				runtime.Gosched()
				if hi <= tasks/2 {
					return exec.NoFault
				}
				return exec.Fault{Key: uint64(max(lo, tasks/2))} // every task of the second half faults
			}), tasks, expected)

			if fault.Key != uint64(tasks/2) {
				t.Errorf("%d tasks, %v: fault %d, want %d", tasks, expected, fault, tasks/2)
			}
			for i := range runs {
				if n := runs[i].Load(); n != 1 {
					t.Fatalf("%d tasks, %v: task %d ran %d times", tasks, expected, i, n)
				}
			}
		}
	}
}

// The work ends only once four cores are in it together.
func TestLongWorkGetsAllCoresEvenIfUnexpected(t *testing.T) {
	const cores = 4
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
	var p workerPool
	for _, expected := range []time.Duration{0, time.Hour, time.Hour} {
		var inside atomic.Int32
		together := make(chan struct{})
		p.run(tasksFunc(func(lo, _ int) exec.Fault {
			if lo == 0 && expected == 0 {
				time.Sleep(time.Millisecond)
				return exec.NoFault
			}
			if inside.Add(1) == cores {
				close(together)
			}
			select {
			case <-together:
			case <-time.After(10 * time.Second):
				t.Errorf("expecting %v, only %d cores came", expected, inside.Load())
			}
			return exec.NoFault
		}), 16, expected)
		time.Sleep(4 * spinTime) // lets the workers leave
	}
}
