package ordering_test

import (
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/lockstep-go/lockstep/internal/runtime/ordering"
)

// The model keeps, for each stream and event, the set of all uses that come before it.
func TestAgainstTheWholeHistory(t *testing.T) {
	type before map[int]bool // by index into uses
	type event struct {
		clock ordering.Clock
		after before
	}
	var verdicts [2]int
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		var (
			checker ordering.Checker
			history ordering.History
			streams [3]ordering.Stream
			issued  [3]int64
			uses    []ordering.Use
			bytes   = map[ordering.Use]int{} // a bit for each
		)
		after, events := [3]before{{}, {}, {}}, []event{{}}
		for range 60 {
			i, e := r.IntN(3), events[len(events)-1-r.IntN(min(len(events), 3))]
			switch s := &streams[i]; r.IntN(8) {
			case 0, 1:
				events = append(events, event{checker.Clock(s, issued[i]), maps.Clone(after[i])})
			case 2, 3:
				checker.StreamWaits(s, e.clock)
				maps.Copy(after[i], e.after)
			case 4:
				checker.HostWaits(e.clock)
				for _, set := range after {
					maps.Copy(set, e.after)
				}
			default:
				issued[i]++
				offset, width, rows := r.IntN(8), 1+r.IntN(2), ordering.Axis{Len: 1 + r.IntN(2), Stride: 3}
				u := ordering.Use{Offset: offset, Footprint: ordering.Strided(width, rows), Writes: r.IntN(2) == 0, At: issued[i]}
				bytes[u] = (1<<width - 1) << offset * (1 | 1<<(3*rows.Len-3))
				rivals := map[ordering.Use]bool{}
				for n, v := range uses {
					if !after[i][n] && bytes[u]&bytes[v] != 0 && (u.Writes || v.Writes) {
						rivals[v] = true
					}
				}
				earlier, races := checker.Add(&history, s, u)
				if races != (len(rivals) > 0) || races && !rivals[earlier] {
					t.Fatalf("seed %d: %+v races with %+v: %v, want one of %+v", seed, u, earlier, races, rivals)
				}
				verdicts[min(len(rivals), 1)]++
				after[i][len(uses)], uses = true, append(uses, u)
			}
		}
	}
	if min(verdicts[0], verdicts[1]) < 1000 {
		t.Errorf("the histories are lopsided: %v", verdicts)
	}
}
