package language

import (
	lib "github.com/lockstep-go/lockstep/conformance/internal/language/library"
	"github.com/lockstep-go/lockstep/kernel"
)

var weights = [lib.Base]int{-1, -2, -3}

//lockstep:kernel
func importedNames(t kernel.Thread, in []int, out []outcome) {
	vary(t, in, out, func(x int) results {
		var wide lib.Tally[int]
		var narrow lib.Tally[int8]
		for i := range x {
			wide.Add(i)
			narrow.Add(i + x)
		}
		return results{
			wide.Sum(), int(narrow.Sum()), lib.Digits[x%lib.Base], weights[x%len(weights)],
			lib.AtPlace(t, func(i int) int { return mix(i, x) }),
		}
	})
}
