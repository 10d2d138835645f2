package p

import "github.com/lockstep-go/lockstep/kernel"

type pair struct{ a, b int }

//lockstep:kernel
func k(t kernel.Thread, x []int, p pair) {
	x[0] = scale           // want "scale is declared at host.go:3"
	x[1] = scale           // said once
	x[2] = min(x[0], x[1]) // want "host.go:5 shadows the builtin min"
	x[3] = p.sum()         // want "sum is declared at host.go:7"
	x[4] = onWindows       // want "onWindows is declared at host_windows.go:3"
	x[5] = inTest          // want "inTest is declared at host_test.go:3"
	x[6] = len(x) + max(1, 2)
}
