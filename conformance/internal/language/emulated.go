package language

// These cover what only some devices emulate, where other cases do not reach it.
var emulatedCases = feature("emulated",
	entry{"decay", func(t trial) {
		const steps = 170
		x := fractions(2 * threads)
		in := tabulate(threads, func(i int) [3]float32 {
			return [3]float32{x[i], []float32{step(x[i], 1), x[threads+i], x[i], 0}[i%4], x[threads+i] * 0x1p-20}
		})
		t.twin("decay", decay, grid(threads), given(in), steps, zeros[[8]float32](threads*steps))
	}},
	entry{"wideTotals", func(t trial) {
		const n = 2048
		t.twin("wideTotals", wideTotals, grid(n).fixed(64), given(noise(n)), given([]uint64{1 << 32, 1<<64 - 1, 0, 0, 0}))
	}},
)
