package parallel

import (
	"errors"
	"fmt"
	"slices"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/conformance/internal/check"
	lib "github.com/lockstep-go/lockstep/kernelsrc/parallel"
)

// firstIndex returns where x first has the bits of v, taking all NaNs as one.
func firstIndex[T lib.Number](x []T, v T) int {
	return slices.IndexFunc(x, func(u T) bool { return slices.Equal(check.Bytes([]T{canonical(u)}), check.Bytes([]T{v})) })
}

// resultsOnDevice records the forms that do not wait in a graph, and replays that on several inputs.
func resultsOnDevice[F lib.Float](t *check.T) {
	const n = 8209
	x, keep, kept, count := check.Alloc[F](t, n), check.Alloc[bool](t, n), check.Alloc[F](t, n), check.Alloc[int](t, 1)
	least, greatest, sum := check.Alloc[F](t, 1), check.Alloc[F](t, 1), check.Alloc[F](t, 1)
	first, last := check.Alloc[int32](t, 1), check.Alloc[int](t, 1)
	g, err := t.Stream.Capture(func(s *lockstep.Stream) error {
		return errors.Join(lib.MinInto(s, least, x), lib.MaxInto(s, greatest, x), lib.ArgMinInto(s, first, x), lib.ArgMaxInto(s, last, x),
			lib.ExactSumInto(s, sum, x), lib.CompactInto(s, kept, count, x, keep))
	})
	t.Must(err)
	t.Cleanup(g.Close)
	for i, data := range [][]F{numbers[F](n), wild[F](n)[:n], append(numbers[F](n-1), F(-nan)), append(make([]F, n-1), F(minusZero))} {
		marks, want := make([]bool, n), []F{}
		for k, v := range data {
			if marks[k] = v > 0; marks[k] {
				want = append(want, v)
			}
		}
		t.Must(errors.Join(lockstep.Write(t.Stream, x, data), lockstep.Write(t.Stream, keep, marks), g.Replay(t.Stream)))
		what, low, high := fmt.Sprint(" of input ", i), canonical(slices.Min(data)), canonical(slices.Max(data))
		check.Holds(t, "MinInto"+what, least, []F{low})
		check.Holds(t, "MaxInto"+what, greatest, []F{high})
		check.Holds(t, "ArgMinInto"+what, first, []int32{int32(firstIndex(data, low))})
		check.Holds(t, "ArgMaxInto"+what, last, []int{firstIndex(data, high)})
		check.Holds(t, "ExactSumInto"+what, sum, []F{trueSum(data)})
		check.Holds(t, "CompactInto's count"+what, count, []int{len(want)})
		check.Equal(t, "CompactInto"+what, check.Download(t, kept)[:len(want)], want)
	}
}
