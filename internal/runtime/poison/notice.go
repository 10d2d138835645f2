package poison

import (
	"cmp"
	"errors"
	"slices"

	"github.com/lockstep-go/lockstep/internal/runtime/errs"
)

// A Kind says which of a stream's waits return an error.
type Kind int

// The kinds. A wait covers an error if it is for the command that had it, and
// began before any wait returned it.
const (
	Fault   Kind = iota // the first wait that covers it
	BadRead             // each wait that covers it, once; the host has been given poisoned data
	Abort               // each wait that covers it, however often it is asked
	kinds
)

// A notice stands for one stream's errors of one kind, between two checkpoints.
type notice struct {
	err      error     // the first of them
	previous *notice   // if no wait had returned that yet
	oldest   *notice   // the far end of previous
	position int       // from oldest
	sources  []*notice // whose errors it repeats, until it is reported: another stream's, or a poison's
	sealed   bool      // a checkpoint has it

	returned               stamp // by a wait on its own stream
	reported, acknowledged stamp // by any wait

	// Poison that spreads after its error was acknowledged has a repetition of the notice,
	// which is on no stream.
	original   *notice // of a repetition
	repetition *notice // the newest of an original
}

// repeatedAfter returns a repetition of n that was not acknowledged by e. It counts as reported.
func (n *notice) repeatedAfter(e Epoch) *notice {
	n = cmp.Or(n.original, n)
	if n.repetition == nil || n.repetition.acknowledged.by(e) {
		n.repetition = &notice{original: n, reported: n.reported}
	}
	return n.repetition
}

// listed is how many of a stream's newest notices surely stay on their list.
const listed = 1024

// shorten takes the older notices off the list that ends in n, all but the oldest, so that
// errors which no wait returns take bounded memory. Only a read can then report their poison.
func (n *notice) shorten() {
	for range listed {
		n = cmp.Or(n.previous, n)
	}
	for n != n.oldest {
		previous := n.previous
		n.previous, n.sources = n.oldest, nil
		n = previous
	}
}

// first returns the error of the earliest notice up to n for which old is false, or nil.
// If old is true of a notice, it must be true of all before it.
func (n *notice) first(old func(*notice) bool) error {
	switch {
	case n == nil || old(n):
		return nil
	case !old(n.oldest):
		return n.oldest.err
	}
	for !old(n.previous) {
		n = n.previous
	}
	return n.err
}

// report notes that the user has been told of n, and of all that it stands for.
func (n *notice) report(now stamp, acknowledged bool) {
	for todo := []*notice{n}; len(todo) > 0; {
		n, todo = todo[len(todo)-1], todo[:len(todo)-1]
		if n == nil || n.acknowledged != 0 || n.reported != 0 && !acknowledged {
			continue
		}
		if n.reported.set(now); acknowledged {
			n.acknowledged = now
		}
		todo = append(append(todo, n.previous), n.sources...)
		n.sources = nil
	}
}

// Notices are the newest errors of a stream, up to some point. The zero value has none.
type Notices [kinds]*notice

// Raise adds the error of a command.
func (ns *Notices) Raise(kind Kind, err error) *Cause {
	if last := ns[kind]; last == nil || last.sealed {
		n := &notice{err: err}
		if n.oldest = n; last != nil && last.returned == 0 {
			n.previous, n.oldest, n.position = last, last.oldest, last.position+1
			if n.position%listed == 0 {
				n.shorten()
			}
		}
		ns[kind] = n
	}
	return &Cause{Err: err, notice: ns[kind]}
}

// Repeat adds the error of a command that gave the host poisoned data.
func (ns *Notices) Repeat(c *Cause) { ns.repeat(BadRead, c.Err, c.notices()...) }

func (ns *Notices) repeat(kind Kind, err error, sources ...*notice) {
	n := ns.Raise(kind, err).notice
	for _, source := range sources {
		if !slices.Contains(n.sources, source) {
			n.sources = append(n.sources, source)
		}
	}
}

// Inherit adds the errors of the wait w on another stream, for which this one has
// queued a wait at an epoch. Both streams then report those that no wait had yet.
func (ns *Notices) Inherit(w *Wait, queued Epoch) {
	for kind, n := range w.Notices {
		since := queued
		if Kind(kind) == Abort {
			since = w.Began
		}
		if err := n.first(func(n *notice) bool { return n.reported.by(since) }); err != nil {
			ns.repeat(Kind(kind), err, n)
		}
	}
}

// Checkpoint returns the notices so far, which later errors do not change.
func (ns *Notices) Checkpoint() Notices {
	for _, n := range ns {
		if n != nil {
			n.sealed = true
		}
	}
	return *ns
}

// A Wait is a user's question about a stream's work up to a checkpoint.
type Wait struct {
	Notices  *Notices // of that checkpoint, once it has passed
	Began    Epoch
	answered bool
}

// Answer returns the errors that w covers.
func (l *Ledger) Answer(w *Wait) error { return l.answer(w, nil, true) }

// AnswerRead is Answer for a wait that has read data, which had a poison or nil.
func (l *Ledger) AnswerRead(w *Wait, poison *Cause) error { return l.answer(w, poison, false) }

func (l *Ledger) answer(w *Wait, poison *Cause, acknowledged bool) error {
	var all []error
	add := func(err error) {
		if !slices.ContainsFunc(all, func(other error) bool { return errors.Is(other, err) }) {
			all = append(all, err)
		}
	}
	present := l.Now()
	now := stamp(present + 1)
	since := [kinds]Epoch{Fault: present, BadRead: w.Began, Abort: w.Began}
	if w.answered {
		since[BadRead] = present
	}
	w.answered = true
	for kind, n := range w.Notices {
		if err := n.first(func(n *notice) bool { return n.returned.by(since[kind]) }); err != nil {
			add(err)
			n.report(now, acknowledged)
			for ; n != nil && n.returned == 0; n = n.previous {
				n.returned = now
			}
		}
	}
	if poison != nil {
		add(poison.Err)
		for _, n := range poison.notices() {
			n.report(now, true)
		}
	}
	if all == nil {
		return nil
	}
	l.reports.Store(uint64(now))
	return errs.Join(all...)
}
