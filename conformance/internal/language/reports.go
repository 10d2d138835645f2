package language

import (
	"fmt"
	"math"

	"github.com/lockstep-go/lockstep/conformance/internal/check"
)

// reportCases are about what a fault says. [trial.expectFault] holds the numbers and
// the calls to those of a native run.
var reportCases = feature("reports",
	entry{"messages", func(t trial) {
		for form, c := range []struct {
			x       int
			message string
		}{
			{5, "index 5 out of range for short, with length 5"},
			{-2, "index 18446744073709551614 out of range for short, with length 5"},
			{200, "index -56 out of range for short, with length 5"},
			{6, "slice bounds [:6] out of range for short[:2], with capacity 5"},
			{math.MinInt, "slice bounds [:-9223372036854775808] out of range for local, with length 4"},
			{4, "slice bounds [4:3] out of range for short"},
			{1 << 40, "slice bounds [::1099511627776] out of range for short, with capacity 5"},
			{5, "slice bounds [::5] out of range for local, with length 4"},
			{5, "slice bounds [:5:4] out of range for short"},
			{3, "slice bounds [3:2:] out of range for short"},
			{3, "array of length 3 too long for short[x:], with length 2"},
			{1<<16 - 3, "negative shift amount -3"},
			{7, "index 7 out of range for short, with length 5"},
			{9, "index 9 out of range for l.rows, with length 9"},
			{6, "slice bounds [6:5] out of range for l.rows"},
			{4, "index 4 out of range for m, with length 4"},
			{7, "index 7 out of range for long[2:], with length 7"},
			{0, "integer divide by zero"},
			{6, "index 6 out of range for short, with length 5"},
			{9, "index 5 out of range for short, with length 5"},
			{-1, "index -1 out of range for short, with length 5"},
		} {
			in := tabulate(threads, func(int) int { return 1 })
			in[21], in[22], in[threads-1] = c.x, c.x+1, c.x
			args := []any{form, given(in), zeros[int](9), zeros[int](5), zeros[int](threads)}
			err := native(badReport, grid(threads), args...)
			t.start(t.kernel("badReport"), grid(threads), args...)
			check.EqualText(t.T, fmt.Sprint("the message of form ", form), t.expectFault("badReport", err).Message, c.message)
		}
	}},
	entry{"panicValues", func(t trial) {
		for form := range panicForms {
			for _, x := range []int{-3, 1<<45 + 1<<21 + 200} {
				in := make([]int, threads)
				in[21], in[22], in[threads-1] = x, math.MaxInt, 1
				t.mustFault("panicWith", panicWith, grid(threads), form, given(in))
			}
		}
	}},
	entry{"valuesOfLowestThread", func(t trial) {
		for _, first := range []int{1, 37, 4097, 30000} {
			t.mustFault("everyThreadFaults", everyThreadFaults, grid(211, 150), first, zeros[int](1))
		}
	}},
	entry{"valuesPassBarriers", func(t trial) {
		for _, rounds := range []map[int]int{{3: 4, 9: 2}, {40: 1, 35: 1, 70: 5}, {95: 5}} {
			marks := tabulate(96, func(i int) int { return rounds[i] })
			t.mustFault("faultBeforeBarriers", faultBeforeBarriers, grid(96).fixed(32), given(marks), zeros[int](96))
		}
	}},
)
