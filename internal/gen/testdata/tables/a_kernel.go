package p

type entry struct{ n int }

func (e *entry) bump()   { e.n++ }
func (e entry) get() int { return e.n }

var (
	array   = [4]int{1, 2, 3, 4}
	slice   = []int{1, 2}
	entries [2]entry
)

func sum(x []int) int { return x[0] + array[1] }

func viaHelper() int { return sum(array[:]) }

func Setup() { array[0] = 9 } // want "array is a read-only table"
