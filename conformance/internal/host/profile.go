package host

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/conformance/internal/check"
	"github.com/lockstep-go/lockstep/internal/clock"
)

var profileCases = []check.Case{{Name: "host/profile/table-and-timeline", Run: profiled}}

func profiled(t *check.T) {
	const label = `a "label"` + "\n"
	t.MoveTo(t.Reopen(lockstep.Profiling()))
	s, other, x := t.Stream, t.NewStream(), check.Alloc[int32](t, 1)
	began := clock.Now()
	g := capture(t, s, func(s *lockstep.Stream) error { return launchAdd(s.WithLabel(label), lockstep.Grid(1), x, x, 1) })
	t.Must(errors.Join(g.Replay(s), g.Replay(s), launchAdd(s.Within("library.Add"), lockstep.Grid(1), x, x, 1)))
	delay(t, other)
	spoilt(t, other, 2)

	p := try(t.Device.Profile(t.Ctx)).or(t)
	faults(t, other.Sync(t.Ctx), "poke", 2)
	check.Holds(t, "the sum", x, []int32{3})
	rows := map[string]lockstep.KernelProfile{}
	for _, k := range p.Kernels {
		rows[k.Name] = k
	}
	check.Equal(t, "the launches", []int{rows["add"].Launches, rows["churn"].Launches, rows["poke"].Launches}, []int{3, 1, 1})
	is(t, "whether add has its callers", slices.Equal(rows["add"].Callers, []string{label, "library.Add"}), true)
	is(t, "whether add took time to build", rows["add"].Build > 0, true)
	if took, most := rows["churn"].Time, (clock.Now()-began)*11/10; took < slowSteps*time.Nanosecond/10 || took > most {
		t.Errorf("churn took %v of %v", took, most)
	}

	var text bytes.Buffer
	t.Must(p.WriteTimeline(&text))
	var events []struct {
		Name, Ph string
		Tid      int
		TS, Dur  float64
	}
	t.Must(json.Unmarshal(text.Bytes(), &events))
	ends, tracks := map[int]float64{}, map[string]int{}
	for _, e := range events {
		const rounding = 0.01 // microseconds
		if e.Ph != "X" {
			continue
		}
		if e.TS+rounding < ends[e.Tid] {
			t.Errorf("%s starts at %g, before the work ahead of it ends at %g", e.Name, e.TS, ends[e.Tid])
		}
		ends[e.Tid], tracks[e.Name] = e.TS+e.Dur, e.Tid
	}
	is(t, "whether each stream has a track", tracks["add"] > 0 && tracks["churn"] > 0 && tracks["add"] != tracks["churn"], true)
}
