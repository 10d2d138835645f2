package clc_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
)

var (
	mazes     = flag.Int("mazes", 8, "how many random kernels TestFaultsInMazes runs")
	firstMaze = flag.Int("firstmaze", 0, "the seed of the first")
)

const threads = 128

// opening starts each kernel. A call of step faults in two of the threads, the
// higher one first, once they have called it often enough. The first 8 words of
// x are never written.
const opening = `
//lockstep:kernel %s
func %s(t kernel.Thread, x []int32, fuse, n int) {
	me, sum, steps := t.X(), int32(0), 0
	step := func() {
		i := me + 8
		if steps++; me == 37 && steps == fuse || me == 5 && steps == fuse+1 {
			i = -1 << 40
		}
		x[i] += sum
	}
	_, _ = step, sum
	%s
}
`

// agree checks that kernels with the given bodies, with the fuse at each of its
// lengths, give on every device the reference's fault or else its result.
func agree(t *testing.T, options string, bodies map[string]string, fuses []int, n int) {
	reference := devicetest.Open(t, "cpu:reference")
	data := make([]int32, 8+threads)
	copy(data, []int32{0, 1, 2, 3, 1, 0, 2, 1})
	devicetest.Each(t, func(t *testing.T, dev *lockstep.Device) {
		for name, body := range bodies {
			text := fmt.Sprintf(opening, options, name, body)
			judge, program := build(t, reference, text), build(t, dev, text)
			for _, fuse := range fuses {
				want, wantErr := run(t, reference, judge, name, lockstep.Grid(threads), data, fuse, n)
				got, err := run(t, dev, program, name, lockstep.Grid(threads), data, fuse, n)
				if _, faulted := errors.AsType[*lockstep.FaultError](wantErr); wantErr != nil && !faulted {
					t.Fatal(wantErr)
				}
				if fmt.Sprint(err) != fmt.Sprint(wantErr) || !slices.Equal(got, want) {
					t.Errorf("fuse %d: got %v, %v\nwant %v, %v\n%s", fuse, err, got, wantErr, want, text)
					break
				}
			}
		}
	})
}

func TestFaultedThreadsFindTheirWay(t *testing.T) {
	agree(t, "group=64", map[string]string{
		"oneBarrierInALoop": `for range n { step(); t.Barrier() }`,
		"loadedBound":       `step(); for range x[3] { t.Barrier(); step() }`,
		"loadedCondition":   `step(); if x[1] == 0 { t.Barrier() }; step(); t.Barrier(); step()`,
		"search":            `step(); for i := range n { if x[i] == 3 { break }; if x[i] == 9 { return }; step() }; t.Barrier()`,
		"quotient":          `step(); for range 100 / (n + 40) { step(); t.Barrier() }`,
		"partingAfterABarrier": `for range n { func() {
			t.Barrier(); step(); if me%2 == 1 { return }; step()
		}() }; t.Barrier()`,
		"noWayOn": `for range n {
			t.Barrier(); if me != 37 || fuse < 0 { continue }; for { step() }
		}; t.Barrier()`,
		"faultsInNestedScopes": `for i := range n { if me%4 == i+1 { continue }; step() }
			if me%4 == 1 { for range x[2] { if n%2 == 1 { sum += int32(me); step(); if x[t.GroupX()+1] > 1 { continue } } } }
			for i := range n { for range x[2] { if i%2 == 0 { t.Barrier() } } }
			step()`,
		"subgroups": `for range n { step(); sum += kernel.Shuffle(t, int32(me), me+1) + int32(kernel.Ballot(t, me%3 == 0)) }`,
	}, []int{-5, 1, 2, 3}, 4)
}

func TestLoopsEndWhenAllThreadsHaveFaulted(t *testing.T) {
	agree(t, "group=64", map[string]string{
		"rareBarrier": `for i := range n { if i == fuse { t.Barrier() }; sum += x[me+i] }; t.Barrier()`,
		"countedBound": `k := 0; for i := range n { sum += x[me+i]; k += i&3 }
			for range k { t.Barrier() }`,
	}, []int{-1}, 1<<60)
}

func TestKernelThatIsOnlyALoop(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, dev *lockstep.Device) {
		got, err := run(t, dev, build(t, dev, `
//lockstep:kernel group=1 unchecked
func count(t kernel.Thread, x []int32) {
	for {
		t.Barrier()
		if x[0]++; x[0] >= 5 {
			return
		}
	}
}`), "count", lockstep.Grid(1), []int32{0})
		if must(t, err); got[0] != 5 {
			t.Errorf("counted to %d, want 5", got[0])
		}
	})
}

// TestNestedBarriers has one kernel that is simple enough for PoCL as it stands,
// and one that must be flattened all the same, since a thread may fault.
func TestNestedBarriers(t *testing.T) {
	dev := openAs(t, "nested", backend.OpenCLTarget{NestedBarriers: true})
	reference := devicetest.Open(t, "cpu:reference")
	for options, index := range map[string]string{"unchecked": "t.X()", "": "t.X() + 200*int(sum&1)"} {
		text := `//lockstep:kernel group=64 ` + options + `
func k(t kernel.Thread, x []int32, n int) {
	s, sum := kernel.Shared[[64]int32](t), int32(t.X())
	for range n {
		s[t.LocalX()] = sum + x[` + index + `]
		t.Barrier()
		sum += s[63-t.LocalX()] + kernel.Shuffle(t, sum, t.X()+1)
		t.Barrier()
	}
	x[t.X()] = sum
}`
		data := slices.Repeat([]int32{5}, threads)
		want, wantErr := run(t, reference, build(t, reference, text), "k", lockstep.Grid(threads), data, 3)
		got, err := run(t, dev, build(t, dev, text), "k", lockstep.Grid(threads), data, 3)
		if fmt.Sprint(err) != fmt.Sprint(wantErr) || !slices.Equal(got, want) || (err == nil) != (options != "") {
			t.Errorf("got %v, %v\nwant %v, %v\n%s", got, err, want, wantErr, text)
		}
	}
}

// TestFaultsInMazes puts faults among random branches, loops and barriers.
func TestFaultsInMazes(t *testing.T) {
	bodies := map[string]string{}
	for i := range *mazes {
		seed := *firstMaze + i
		m := &maze{Rand: rand.New(rand.NewPCG(uint64(seed), 0))}
		bodies[fmt.Sprint("maze", seed)] = m.statements(3, nil, true) + "step()"
	}
	agree(t, "group=64", bodies, []int{-5, 1, 2, 3, 4, 6, 9}, 3)
}

// TestMazesWithoutChecks has nothing flattened, so a CPU runs the group's control apart from
// the threads'. The kernels without groups have their uniform loops interchanged there.
func TestMazesWithoutChecks(t *testing.T) {
	inGroups, alone := map[string]string{}, map[string]string{}
	for i := range *mazes / 4 {
		seed := *firstMaze + i
		m, name := &maze{Rand: rand.New(rand.NewPCG(uint64(seed), 1))}, fmt.Sprint("maze", seed)
		inGroups[name] = m.statements(3, nil, true) + "step()"
		alone[name] = strings.ReplaceAll(m.statements(3, nil, false), "t.GroupX()", "t.Y()") + "step()"
	}
	agree(t, "group=64 unchecked", inGroups, []int{-5}, 3)
	agree(t, "unchecked", alone, []int{-5}, 3)
}

// So many stores have a CPU declare its loop over threads parallel.
func TestManyPlanes(t *testing.T) {
	agree(t, "unchecked", map[string]string{
		"planes": "if me < n {\n" + strings.Repeat("sum += x[8+steps*n+me]; x[8+steps*n+me] = sum + int32(me); steps++\n", 14) + "}",
	}, []int{-5}, 9)
}

type maze struct {
	*rand.Rand
	loops int
}

func (m *maze) pick(choices ...string) string { return choices[m.IntN(len(choices))] }

// statements returns code within the labelled loops. Unless the whole group
// runs it together, it has no barriers and leaves none of those loops.
func (m *maze) statements(depth int, loops []string, together bool) string {
	var b strings.Builder
	uniform := func() string {
		i := m.pick(append([]string{"n", "t.GroupX()"}, loops...)...)
		return m.pick(i+"%2 == 0", i+" > 0", "x["+i+"] == 1", "x["+i+"+1] > 1", "7/("+i+"+1) > 2")
	}
	for range 1 + m.IntN(4) {
		switch kind := m.IntN(4 + 4*min(depth, 1)); {
		case kind == 0 && together:
			b.WriteString(m.pick("t.Barrier()", "t.Barrier()", "sum += kernel.Shuffle(t, sum, me+3)"))
		case kind == 1 && len(loops) > 0:
			fmt.Fprintf(&b, "if %s { %s L%s }", uniform(), m.pick("break", "continue"), m.pick(loops...))
		case kind == 2 && together && m.IntN(4) == 0:
			fmt.Fprintf(&b, "if %s { return }", uniform())
		case kind < 4:
			b.WriteString("sum += int32(me) + 1; step()")
		case kind == 4:
			fmt.Fprintf(&b, "if %s {\n%s} else {\n%s}", uniform(), m.statements(depth-1, loops, together), m.statements(depth-1, loops, together))
		case kind == 5:
			fmt.Fprintf(&b, "if me%%%d == 1 {\n%s}", 2+m.IntN(3), m.statements(depth-1, nil, false))
		default:
			m.loops++
			i := fmt.Sprint("i", m.loops)
			body := m.statements(depth-1, append(slices.Clip(loops), i), together)
			fmt.Fprintf(&b, "L%[1]s: for %[1]s := range %[2]s {\n%[3]sif me%%4 == %[4]s { continue L%[1]s }\nstep()\n}",
				i, m.pick("n", "int(x[2])"), body, m.pick(i, i+"+1"))
		}
		b.WriteString("\n")
	}
	return b.String()
}
