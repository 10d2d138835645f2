package p

import (
	"fmt"
	"slices"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/gen/testdata/tables/helper"
)

func writes(n int) {
	array[n] = 1             // want "array .* this write"
	n, (slice)[0] = 1, 2     // want "slice .* this write"
	slice = nil              // want "slice .* this write"
	entries[0].n++           // want "entries .* this write"
	copy(array[1:], slice)   // want "array .* this write"
	clear(slice)             // want "slice .* this write"
	for array[0] = range 3 { // want "array .* this write"
	}
	helper.Primes[0] = 1                   // want "Primes .* this write"
	NotYetGenerated(func() { array[0]-- }) // want "array .* this write"
}

func aliases() {
	_ = &entries[1].n             // want "through &entries"
	entries[0].bump()             // want "through entries.0..bump"
	slices.Sort(array[:])         // want "through array"
	slices.Reverse(helper.Primes) // want "through helper.Primes"
	other := (slice)              // want "through .slice."
	_ = append(slice[:0], 1)      // want "through slice"
	other[0] = 1
}

func reads(s *lockstep.Stream) {
	own := array
	own[0] = slice[0] + len(slice) + entries[0].get() + helper.Primes[1]
	copy(own[:], slice)
	for range slice {
	}
	fmt.Println(slice, slice == nil, append([]int{}, slice...), slices.Clone(array[:]))
	lockstep.Upload(s, array[1:])
	array := [1]int{}
	array[0] = 1
}
