package backend

import (
	"cmp"
	"fmt"
)

// A RaceError reports work whose outcome depends on how its threads, or two streams,
// are scheduled. What it wrote is unspecified; the device stays usable.
type RaceError struct {
	Kernel string
	Kind   RaceKind
	// Accesses holds two that nothing orders, in the order that they ran, or
	// the one that an EndlessWait repeats.
	Accesses []Access
	// SameGroup is set if a barrier could order the two.
	SameGroup bool
	// Result is, for AtomicOrder, the first place where two runs differed.
	Result Location
}

// A RaceKind says how a launch depends on its schedule.
type RaceKind string

// The kinds of race.
const (
	DataRace    RaceKind = "data race"
	AtomicOrder RaceKind = "result that depends on the order of atomics"
	EndlessWait RaceKind = "wait for a thread that need not be running"
	StreamRace  RaceKind = "race between streams"
)

// An Access is one thread's use of memory. In a StreamRace it is a whole launch's or
// copy's, and has only Op, Work and the name of any parameter.
type Access struct {
	Position
	Thread [3]int // its position in the grid
	Op     string // "read", "write", or an atomic's name, such as "AtomicAdd"
	Location
	Work string // in a StreamRace, the name of the kernel or of the call, such as "Fill"
}

// A Location is a byte in a buffer or in shared memory.
type Location struct {
	Name   string // of the parameter, or of the variable that points to shared memory
	Index  int    // of the element
	Offset int    // within the element
}

// String returns text such as "x[3]" or "byte 8 of x[3]".
func (l Location) String() string {
	if l.Offset == 0 {
		return fmt.Sprintf("%s[%d]", l.Name, l.Index)
	}
	return fmt.Sprintf("byte %d of %s[%d]", l.Offset, l.Name, l.Index)
}

// String returns all the fields in one line.
func (a Access) String() string {
	if a.Work != "" {
		return fmt.Sprintf("%s of %s by %s", a.Op, cmp.Or(a.Name, "the buffer"), a.Work)
	}
	return fmt.Sprintf("%s: %s of %s by thread (%d, %d, %d)", a.Position, a.Op, a.Location, a.Thread[0], a.Thread[1], a.Thread[2])
}

// Error returns what is wrong, and then a line for each access.
func (e *RaceError) Error() string {
	if e == nil {
		return "<nil>"
	}
	text := fmt.Sprintf("%s in kernel %s: ", e.Kind, e.Kernel)
	switch {
	case e.Kind == StreamRace:
		text = fmt.Sprintf("%s: no event or wait orders these uses of one buffer", e.Kind)
	case e.Kind == AtomicOrder:
		text += fmt.Sprintf("%s changes when threads run in another order, such as these two", e.Result)
	case e.Kind == EndlessWait:
		text += "nothing changes while this repeats"
	case e.SameGroup:
		text += "no barrier stands between these accesses"
	default:
		text += "only the end of a launch can order these accesses"
	}
	for _, a := range e.Accesses {
		text += "\n\t" + a.String()
	}
	return text
}
