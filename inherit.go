package lockstep

import (
	"cmp"
	"context"
	"slices"
)

// A legacy is what a stream inherits by waiting for another's event: any fault
// of the work before that event, whose output it is about to use.
type legacy struct {
	from        *Stream
	upTo, since int64 // where the event's faults are known in from; where the heir waits
	fault       error // guarded by from.mu
}

// bequeath returns the legacy of the work up to at. It leaves out a fault that a
// wait has returned already.
func (s *Stream) bequeath(at int64) *legacy {
	s.mu.Lock()
	defer s.mu.Unlock()
	l := &legacy{from: s, upTo: at}
	if s.faultAt <= at {
		l.fault = s.fault
	}
	s.bequeathed = append(s.bequeathed, l)
	return l
}

// noteFault keeps err, if it is a fault of the work up to at, for the next wait
// on s and on its heirs.
func (s *Stream) noteFault(at int64, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.fault == nil {
		s.fault, s.faultAt = err, at
	}
	for _, l := range s.bequeathed {
		if at <= l.upTo {
			l.fault = cmp.Or(l.fault, err)
		}
	}
}

// inherit makes the faults that s has waited for, up to at, its own.
func (s *Stream) inherit(ctx context.Context, at int64) error {
	for {
		s.mu.Lock()
		if len(s.legacies) == 0 || s.legacies[0].since > at {
			s.mu.Unlock()
			return nil
		}
		l := s.legacies[0]
		s.mu.Unlock()

		if err := l.from.await(ctx, l.upTo); err != nil {
			return err
		}
		s.noteFault(l.since, l.claim())
		s.mu.Lock()
		s.legacies = slices.DeleteFunc(s.legacies, func(other *legacy) bool { return other == l })
		s.mu.Unlock()
	}
}

// claim returns the fault, the first time. The work that it is about has been awaited.
func (l *legacy) claim() error {
	l.from.mu.Lock()
	defer l.from.mu.Unlock()
	l.from.bequeathed = slices.DeleteFunc(l.from.bequeathed, func(other *legacy) bool { return other == l })
	fault := l.fault
	l.fault = nil
	return fault
}
