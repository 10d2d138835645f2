package lockstep_test

import "slices"

// This file is a model of "Errors follow the data" in docs/runtime.md. It shares nothing
// with the runtime. Where the manual leaves room, it keeps two bounds: the errors that
// must spoil an element, and those that may.

// faults has a bit for each launch that faults, and for each Abort.
type faults uint64

// An element is what the model knows of one int32.
type element struct {
	value     int32
	garbage   bool // a launch that failed has made the value unknown
	must, may faults
	spoiltAt  int // how many waits had failed by then
}

// A part is some elements of a buffer.
type part struct {
	elements []element
	volatile bool // other code can write them unseen
}

type model struct {
	made         int    // bits of faults
	maybe, heard faults // that a wait may have returned, and that one surely has
	failures     int    // of waits
}

func (m *model) newFault() faults {
	m.made++
	return 1 << (m.made - 1)
}

// returned notes that a wait has failed, for any of some faults.
func (m *model) returned(f faults) { m.maybe, m.failures = m.maybe|f, m.failures+1 }

// spoiling returns all that spoils some elements.
func spoiling(elements []element) (must, may faults) {
	for _, e := range elements {
		must, may = must|e.must, may|e.may
	}
	return must, may
}

// apply follows a command that reads src, may write all of dsts, and has a fault of its
// own or none. Unless it is a launch, it cannot work in place. It returns what must spoil its results.
func (m *model) apply(src part, dsts []part, own faults, launch bool) faults {
	must, may := own, own
	for i, e := range src.elements {
		inPlace := launch && slices.ContainsFunc(dsts, func(d part) bool { return d.has(&src.elements[i]) })
		if excused := (inPlace || src.volatile) && e.must&^m.maybe == 0 && e.spoiltAt < m.failures; !excused {
			must |= e.must
		}
		may |= e.may
	}
	if may != 0 {
		for _, d := range dsts {
			_, before := spoiling(d.elements)
			may |= before
		}
	}
	for _, d := range dsts {
		for i := range d.elements {
			e := &d.elements[i]
			e.must, e.may = must|e.must&^m.maybe, may|e.may&^m.heard
			if must != 0 {
				e.spoiltAt = m.failures
			}
			e.garbage = e.garbage || own != 0
		}
	}
	return must
}

func (p part) has(e *element) bool {
	for i := range p.elements {
		if e == &p.elements[i] {
			return true
		}
	}
	return false
}
