package parallel

import (
	"math/bits"

	"github.com/lockstep-go/lockstep/kernel"
)

// A thread lists the runs among many keys, since few of them start one.
const (
	keysPerLister = 64
	runListers    = page / keysPerLister
)

// listRuns fills in the offsets of runs, as far as there is room, their owners, and failed.
//
//lockstep:kernel name=launchListRuns group=runListers
func listRuns(t kernel.Thread, s segments, m marks) {
	const words = keysPerLister / wordMarks
	first, mine := m.starts[t.GroupX()], uint64(0)
	for k := range words {
		mine |= uint64(m.words[t.X()*words+k]) << (k * wordMarks)
	}
	before, total := NewGroup[uint32](t).Scan(uint32(bits.OnesCount64(mine)), 0, add)
	heads := listMarks(t, mine, before, total)
	for i := t.LocalX(); i < min(len(heads), s.offsets.len()-first); i += runListers {
		s.offsets.set(first+i, t.GroupX()*page+int(heads[i]))
	}

	last := len(s.owners) - 1 // which is past the keys, and perhaps the grid
	if p := t.X() * keysPerLister; p%short == 0 && p/short < last {
		next := int(before) + int(mine&1)
		owner := first + next - 1
		if p >= s.length {
			owner = ^m.total()
		} else if 0 < next && next < len(heads) && heads[next]-heads[next-1] <= short {
			owner = ^owner
		}
		s.owners[p/short] = owner
	}
	if t.X() == 0 {
		setTerm(s.owners, last, ^m.total())
		if s.failed[0] = tooManyRuns; m.total() <= s.count {
			s.failed[0] = 0
			s.offsets.set(m.total(), s.length)
		}
	}
}
