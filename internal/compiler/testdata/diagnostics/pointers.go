package k

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:kernel
func carried(t kernel.Thread, x []int) {
	last := new(int)
	for i := range x {
		/*ERROR "past its iteration"*/v := x[i]
		x[i], last = *last, &v
	}
}

//lockstep:kernel
func stored(t kernel.Thread, x []int) {
	var all [4]*int
	for /*ERROR "past its iteration"*/i := 0; i < 4; i++ {
		all[i] = &i
	}
	x[0] = *all[t.X()]
}

//lockstep:kernel
func leavesWithBreak(t kernel.Thread, x []int) {
	var found *int
	for _, v := range x {
		if v > 0 {
			found = &v
			break
		}
	}
	x[0] = *found
}

var (
	squares = [4]int{0, 1, 4, 9}
	cubes   = []int{0, 1, 8}
	counter int
	rows    = [][]int{{1}}
	large   [20000]int
	/*ERROR "more than 8388608 branches"*/endless = spin()
	/*ERROR "integer divide by zero at k.go"*/broken = [1]int{1 / counter}
)

func spin() int {
	for {
	}
}

func bump(s []int) { /*ERROR "may write to squares"*/s[0]++ }

//lockstep:kernel
func writeThroughSlice(t kernel.Thread) { bump(squares[:]) }

//lockstep:kernel
func writeAtomically(t kernel.Thread) { /*ERROR "may write to counter"*/kernel.AtomicAdd(&counter, 1) }

//lockstep:kernel
func replace(t kernel.Thread, x []int) { /*ERROR "read-only"*/cubes = x }

//lockstep:kernel
func nested(t kernel.Thread, x []int) { x[0] = /*ERROR "cannot be a table"*/rows[0][0] }

//lockstep:kernel
func tooLarge(t kernel.Thread, x []int) { x[0] = /*ERROR "more than 65536 bytes"*/large[t.X()] }

//lockstep:kernel
func neverReady(t kernel.Thread, x []int) { x[0] = endless }

//lockstep:kernel
func faulty(t kernel.Thread, x []int) { x[0] = broken[0] }
