package language

import (
	"fmt"
	"math"
	"strings"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/conformance/internal/check"
	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kernelsrc/parallel"
)

var printCases = feature("print",
	entry{"printValues", func(t trial) {
		got := printed(t, "printValues", grid(3), given([]float64{0.1, math.Inf(-1), 1e21}))
		check.EqualText(t.T, "the output", got, ""+
			"thread 0 -1 18446744073709551615 false 0.1 0.1\n100%d \"é\"\\0\n\n"+
			"thread 1 0 0 true -Inf -Inf\n100%d \"é\"\\1\n\n"+
			"thread 2 1 1 false 1e+21 1e+21\n100%d \"é\"\\2\n\n")
	}},
	entry{"printHalves", func(t trial) {
		var narrow parallel.Accumulator32
		var wide parallel.Accumulator64
		narrow.Add(0.1)
		wide.Add(-0.1)
		halves := each([]uint16{0x3e00, 0x8000, 0xfc00, 0xfe01, 1}, kernel.Float16FromBits)
		var text strings.Builder
		t.MoveTo(t.Reopen(lockstep.Output(&text)))
		k := t.Kernel(t.Program("language/printHalves", lockstep.GoSource("halves.go", printHalves)), "printHalves")
		t.start(k, grid(len(halves)), given(halves), given([]parallel.Accumulator32{narrow}), wide)
		t.Must(t.Stream.Sync(t.Ctx))
		check.EqualText(t.T, "the output", text.String(), "0.1 -0.1\n1.5 1.5\n-0 -0\n-Inf -Inf\nNaN NaN\n5.9604645e-08 5.9604645e-08\n")
	}},
	entry{"printOrder", func(t trial) {
		const width, height = 20, 6
		var want strings.Builder
		for i := range width * height * 3 {
			if round, x, y := i%3, i/3%width, i/3/width; (x+round)%4 != 0 {
				fmt.Fprintln(&want, x, y, round)
			}
		}
		check.EqualText(t.T, "the output", printed(t, "printOrder", grid(width, height).group(10, 2)), want.String())
	}},
	// Which lines survive depends on the schedule.
	entry{"pastTheCap", func(t trial) {
		lines := strings.Split(strings.TrimSpace(printed(t, "printOrder", grid(1000, 20).group(10, 2))), "\n")
		if last := lines[len(lines)-1]; len(lines) < 1000 || !strings.Contains(last, "dropped") {
			t.Errorf("the output has %d lines, and ends in %q", len(lines), last)
		}
	}},
)

// The Go compiler prints no struct, so this kernel is text.
const printHalves = `package halves

import (
	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kernelsrc/parallel"
)

//lockstep:kernel
func printHalves(t kernel.Thread, h []kernel.Float16, narrow []parallel.Accumulator32, wide parallel.Accumulator64) {
	if t.X() == 0 {
		println(narrow[0], wide)
	}
	println(h[t.X()], kernel.ToBFloat16(h[t.X()].Float32()))
}`

// printed returns the output of a launch.
func printed(t trial, name string, s shape, args ...any) string {
	var text strings.Builder
	t.MoveTo(t.Reopen(lockstep.Output(&text)))
	t.launch(name, s, args...)
	t.Must(t.Stream.Sync(t.Ctx))
	return text.String()
}
