package language

import (
	"fmt"
	"strings"

	"github.com/lockstep-go/lockstep/conformance/internal/check"
)

// raggedCases have subgroups that go their own ways.
var raggedCases = feature("ragged",
	entry{"rowProducts", func(t trial) {
		const rows = 10 // the last group has two subgroups to spare
		t.twin("rowProducts", rowProducts, grid(32, rows).fixed(32, 4),
			given(small(rows)), given(fractions(32*rows)), given(fractions(32*7)), zeros[float32](32*rows))
	}},
	entry{"rowSearches", func(t trial) {
		const n = 8 * 96
		t.twin("rowSearches", rowSearches, grid(n).fixed(96), given(each(noise(n), func(w uint64) int { return int(w >> 44) })), zeros[int](n))
	}},
	subgroupCase("twoLevelSums", func(t trial, s shape, n int) {
		t.twin("twoLevelSums", twoLevelSums, s, 3, given(small(n)), zeros[int](n))
	}),
	entry{"untilAllAgree", func(t trial) {
		t.twin("untilAllAgree", untilAllAgree, grid(192).fixed(64), given(small(192)))
	}},
	entry{"subgroupLeavesTogether", func(t trial) {
		const width, height = 32, 8
		for _, rounds := range []map[[2]int]int{
			{{3, 1}: 2, {5, 1}: 1},  // the lower thread leaves before its turn
			{{3, 2}: 4, {5, 3}: 1},  // but not for another subgroup's fault
			{{3, 0}: -1, {5, 3}: 6}, // unless a barrier comes first
			{{3, 0}: -1, {5, 5}: 1}, // another group goes on
		} {
			marks := tabulate(width*height, func(i int) int { return rounds[[2]int{i % width, i / width}] })
			t.mustFault("faultInRow", faultInRow, grid(width, height).fixed(32, 4), given(marks))
		}
	}},
	entry{"faultEndsRow", func(t trial) {
		t.mustFault("endlessRow", endlessRow, grid(128).fixed(64), zeros[int](50))
	}},
	entry{"printRows", func(t trial) {
		const height = 6
		var want strings.Builder
		for y := range height {
			for _, x := range []int{1, 21} {
				for round := range y + 1 {
					fmt.Fprintln(&want, x, y, 31*16*round)
				}
			}
		}
		check.EqualText(t.T, "the output", printed(t, "printRows", grid(32, height)), want.String())
	}},
)
