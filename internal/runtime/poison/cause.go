package poison

import (
	"cmp"
	"slices"
)

// A Cause is what poisoned a range. It never changes.
type Cause struct {
	Err    error
	notice *notice   // that tells of Err
	others []*notice // of further errors that were unreported; a notice stands for those before it on its list
}

// reported reports whether all errors of c were reported by e.
func (c *Cause) reported(e Epoch) bool {
	return c.notice.reported.by(e) && !slices.ContainsFunc(c.others, func(n *notice) bool { return !n.reported.by(e) })
}

// acknowledged reports whether all errors of c were acknowledged by e.
func (c *Cause) acknowledged(e Epoch) bool {
	return c.notice.acknowledged.by(e) && !slices.ContainsFunc(c.others, func(n *notice) bool { return !n.acknowledged.by(e) })
}

func (c *Cause) notices() []*notice { return append([]*notice{c.notice}, c.others...) }

// join returns the cause of what both spoil. Either may be nil. It has the error of
// the first, unless only that of the second was still unreported at e.
func join(first, second *Cause, e Epoch) *Cause {
	if first == nil || second == nil || first == second {
		return cmp.Or(first, second)
	}
	if first.notice.reported.by(e) && !second.notice.reported.by(e) {
		first, second = second, first
	}
	var others []*notice
	for _, n := range slices.Concat(first.others, second.notices()) {
		switch i := slices.IndexFunc(others, func(m *notice) bool { return m.oldest == n.oldest }); {
		case n == first.notice || n.reported.by(e):
		case i < 0:
			others = append(others, n)
		case n.position > others[i].position:
			others[i] = n
		}
	}
	if slices.Equal(others, first.others) {
		return first
	}
	return &Cause{Err: first.Err, notice: first.notice, others: others}
}

// spread returns the cause that c leaves in the results of a command that was queued at e.
func (c *Cause) spread(e Epoch) *Cause {
	if !c.notice.acknowledged.by(e) {
		return c
	}
	return &Cause{c.Err, c.notice.repeatedAfter(e), c.others}
}
