package p

var (
	squares [4]int
	primes  = []int{2, 3}
)

func sum(x []int) int { return x[0] + x[1] }

func fill(x []int) bool {
	for i := range x {
		x[i] = i * i // want "squares is a read-only table"
	}
	return true
}

func halves(x []int) ([]int, []int) { return x[:1], x[1:] }

func adder(n int) func(int) int { return func(m int) int { return m + n } }

// These write to no table, and not all of them could be one.
var (
	total       = sum(primes)
	cubes       = func() (t [4]int) { fill(t[:]); return t }()
	names       = make(map[int]string)
	left, right = halves(primes)
	increment   = adder(1)
	n           = len(squares)
	text        = string(rune(total))
)

var ready = fill(squares[:])
