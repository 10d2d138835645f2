package compiler_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kerneltest"
)

// A scope is the largest set of threads in which the compiler knows a condition to be the same.
type scope string

const (
	thread   scope = "thread"
	subgroup scope = "subgroup"
	group    scope = "group"
)

func scopeOf(t *testing.T, shape, condition string) scope {
	t.Helper()
	const text = `//lockstep:kernel %s
func k(t kernel.Thread, x []int, n int) {
	add, s := func(a, b int) int { return a + b }, kernel.Shared[[32]int](t)
	_, _ = add, s
	kernel.Ballot(t, true)
	if %s { %s }
}`
	for _, c := range []struct {
		scope
		operation string
	}{{group, "t.Barrier()"}, {subgroup, "kernel.Ballot(t, true)"}} {
		_, err := compile(t, config(header+fmt.Sprintf(text, shape, condition, c.operation)))
		if err == nil {
			return c.scope
		}
		wantRefusal(t, err, "can differ between the threads of a "+string(c.scope))
	}
	return thread
}

func TestScopesOfConditions(t *testing.T) {
	for _, c := range []struct {
		shape, condition string
		want             scope
	}{
		{"", "t.Subgroup() == n", subgroup},
		{"", "t.LocalIndex() < 32", subgroup},
		{"", "t.LocalIndex()-t.Lane() == n", subgroup},
		{"", "t.LocalIndex() < 33", thread},
		{"", "t.X()/32 == n", thread},
		{"", "t.Y() == n", thread},
		{"group=6,4,4", "t.LocalIndex()>>5 == n", subgroup},
		{"group=6,4,4", "t.Z() == n", thread},
		{"group=32,8", "t.Y() == n", subgroup},
		{"group=32,8", "t.X()/32 == n", group},
		{"group=32,8", "t.InGrid()", thread},
		{"group=16,16", "t.Y() == n", thread},
		{"group=16,16", "t.Y()/2 == n", subgroup},
		{"group=16,16", "(t.LocalY()*16+t.LocalX())/32 == n", subgroup},
		{"group=16,2,3", "t.Z() == n", subgroup},
		{"group=48,2", "t.X()/32 == n", thread},
		{"group=256", "x[t.X()/32] > 0", subgroup},
		{"group=256", "(t.GroupX()*t.GroupSizeX()+t.LocalX())/96 == n", subgroup},
		{"group=256", "uint32(t.X())>>5 == 1", subgroup},
		{"group=256", "int(int32(t.X()))>>5 == 1", subgroup},
		{"group=256", "t.X()-t.X()%32 == n", subgroup},
		{"group=256", "t.X()&^31 == n", subgroup},
		{"group=256", "t.X() >= 32*n", subgroup},
		{"group=256", "t.X() > 63", subgroup},
		{"group=256", "t.X() > 64", thread},
		{"group=256", "t.X() >= n", thread},
		{"group=256", "t.X()/48 == n", thread},
		{"group=256", "(t.X()+n)/32 == 1", thread},
		{"group=256", "(t.X()-64)/32 == n", thread}, // division truncates
		{"group=256", "t.Lane()-5 < 0", thread},
		{"group=32", "kernel.Ballot(t, x[t.X()] > 0) != 0", group},

		{"", "kernel.Ballot(t, x[t.X()] > 0) != 0", subgroup},
		{"", "kernel.Ballot(t, s[t.Lane()] > 0) != 0", group},
		{"", "kernel.Shuffle(t, float64(t.X()), t.Subgroup()) > 0", subgroup},
		{"", "kernel.Shuffle(t, t.X(), t.Lane()+1) > 0", thread},
		{"", "kernel.Shuffle(t, kernel.AtomicAdd(&x[0], 1), 0) > 0", subgroup},
		{"", "kernel.Reduce(t, t.X(), add) > 0", subgroup},
		{"", "kernel.Reduce(t, s[t.Lane()], add) > 0", group},
		{"", "kernel.Reduce(t, [2]int{t.X()}, func(a, b [2]int) [2]int { for i := range a { a[i] += b[i] }; return a })[n] > 0", subgroup},
		{"", "kernel.Reduce(t, t.X(), func(a, b int) int { if x[a] < x[b]+n { return a }; return b }) > 0", subgroup},
		{"", "kernel.Reduce(t, s[t.Lane()], func(a, b int) int { return a + t.Subgroup() }) > 0", subgroup},
		{"", "kernel.Reduce(t, t.X(), func(a, b int) int { return a + t.Lane() }) > 0", thread},
		{"", "kernel.Reduce(t, t.X(), func(a, b int) int { old := n; n = a; return old }) > 0", thread},
		{"", "m := t.X(); kernel.Reduce(t, 1, func(a, b int) int { old := m; m = 0; return a + old }) > 0", thread},
	} {
		if got := scopeOf(t, c.shape, c.condition); got != c.want {
			t.Errorf("with %q, %s is the same in a %s, want a %s", c.shape, c.condition, got, c.want)
		}
	}
}

// Whatever the compiler takes for the same in a subgroup must be so.
func TestPositionsAgreeWhereTheyAreTakenTo(t *testing.T) {
	conditions := map[string]func(kernel.Thread) bool{
		"t.X()/32%2 == 0":            func(t kernel.Thread) bool { return t.X()/32%2 == 0 },
		"t.X()>>4&1 == 0":            func(t kernel.Thread) bool { return t.X()>>4&1 == 0 },
		"t.X() < 48":                 func(t kernel.Thread) bool { return t.X() < 48 },
		"t.Y()&1 == 0":               func(t kernel.Thread) bool { return t.Y()&1 == 0 },
		"t.Y()&4 == 0":               func(t kernel.Thread) bool { return t.Y()&4 == 0 },
		"t.LocalY() <= 1":            func(t kernel.Thread) bool { return t.LocalY() <= 1 },
		"t.Z()/2 == 1":               func(t kernel.Thread) bool { return t.Z()/2 == 1 },
		"t.LocalY()*8+t.LocalX()<32": func(t kernel.Thread) bool { return t.LocalY()*8+t.LocalX() < 32 },
	}
	accepted := 0
	for _, side := range [][3]int{{64, 1, 1}, {48, 2, 1}, {16, 6, 1}, {16, 3, 2}, {8, 8, 1}, {4, 4, 4}, {1, 96, 1}} {
		for text, holds := range conditions {
			if scopeOf(t, fmt.Sprintf("group=%d,%d,%d", side[0], side[1], side[2]), text) == thread {
				continue
			}
			accepted++
			shape := lockstep.Grid(2*side[0], 3*side[1], 3*side[2]).Group(side[:]...)
			if err := kerneltest.Run(shape, func(t kernel.Thread) {
				if votes := kernel.Ballot(t, holds(t)); votes != 0 && ^votes != 0 {
					panic("the lanes disagree")
				}
			}); err != nil {
				t.Errorf("%s in groups of %v: %v", text, side, err)
			}
		}
	}
	if accepted < 20 {
		t.Errorf("only %d conditions were accepted", accepted)
	}
}

// Warps never wait for each other, and emulated subgroups never part.
func TestCodeForSubgroupsThatDiverge(t *testing.T) {
	for _, options := range []string{"", "unchecked"} {
		m := moduleOf(t, "k.go", "//lockstep:kernel group=32,4 "+options+`
func k(t kernel.Thread, x []int32) {
	for i := range x[t.Y()] {
		x[t.X()] = kernel.Shuffle(t, x[i], 1)
	}
}`)
		for _, capability := range []int{61, 90} {
			code, err := m.PTX(backend.PTXTarget{Capability: capability})
			if err != nil || strings.Contains(code, "\tbar") || strings.Contains(code, "vote.sync") != (options == "") {
				t.Errorf("with %q, capability %d: got %v\n%s", options, capability, err, code)
			}
		}
		for _, warps := range []bool{false, true} {
			code, err := m.OpenCL(backend.OpenCLTarget{NestedBarriers: true, Warps: warps})
			if err != nil || strings.Contains(code, "barrier(") == warps || strings.Contains(code, "= any_repeats(") == warps {
				t.Errorf("with %q, warps %t: got %v\n%s", options, warps, err, code)
			}
		}
	}
}
