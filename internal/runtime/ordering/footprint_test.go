package ordering

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// bytesOf marks what Strided stands for, by plain loops.
func bytesOf(used []bool, at, width int, axes []Axis) {
	if len(axes) == 0 {
		copy(used[at:], slices.Repeat([]bool{true}, width))
		return
	}
	for i := range axes[0].Len {
		bytesOf(used, at+i*axes[0].Stride, width, axes[1:])
	}
}

func TestFootprints(t *testing.T) {
	const size = 1000
	r := rand.New(rand.NewPCG(1, 2))
	var verdicts [2]int
	for range 4000 {
		var uses [2]Use
		var used [2][size]bool
		exact := true // both are slices of dense arrays
		for i := range uses {
			width, axes, sliced := 1+r.IntN(2), make([]Axis, r.IntN(5)), r.IntN(4) > 0
			stride := width * (1 + r.IntN(2))
			for k := range axes {
				axes[k] = Axis{min(r.IntN(20), 1+r.IntN(3)), stride}
				if stride *= max(axes[k].Len, 1) + r.IntN(2); !sliced {
					axes[k].Stride = r.IntN(13)
				}
			}
			r.Shuffle(len(axes), func(a, b int) { axes[a], axes[b] = axes[b], axes[a] })
			uses[i], exact = Use{Offset: r.IntN(12), Footprint: Strided(width, axes...)}, exact && sliced
			bytesOf(used[i][:], uses[i].Offset, width, axes)
		}
		want := 0
		for at := range size {
			if used[0][at] && used[1][at] {
				want = 1
			}
		}
		if got := uses[0].meets(&uses[1]); want == 1 && !got || want == 0 && got && exact {
			t.Fatalf("%+v meets %+v: %v", uses[0], uses[1], got)
		}
		verdicts[want]++
	}
	if min(verdicts[0], verdicts[1]) < 500 {
		t.Errorf("the pairs are lopsided: %v", verdicts)
	}
}
