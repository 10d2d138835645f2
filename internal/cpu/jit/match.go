package jit

import (
	"math"
	"time"
)

// A match compares the best program with a rival, on pairs of slices that lie
// side by side and so hold similar work. They take turns to go first.
type match struct {
	slices int
	cost   time.Duration // of the rival's slices, and of compiling it
	last   float64       // nanoseconds for a task in the last slice
	size   int           // the tasks that take about sliceTime, or 0 at first
	// lead sums the logarithm of the rival's speedup in each pair. No pair counts
	// for more than maxLead, since any slice may have been interrupted.
	lead       float64
	outclassed bool // the rival took twice as long, on a slice too long to repeat
}

const (
	// sliceTime is long enough for prefetchers and branch predictors to follow.
	sliceTime = 40 * time.Microsecond
	// longSlice is longer than most interruptions.
	longSlice = 20 * time.Millisecond
	// maxLead is a speedup of about 1.6.
	maxLead = 0.5
	// A match ends once either side leads by clearLead, or after maxPairs.
	// The rival must then be faster by margin, which is above the noise.
	clearLead, maxPairs, margin = 1.4, 12, 0.05
	// warmUpSlices are not counted: they find the size, and bring the rival into the caches.
	warmUpSlices = 2
)

// isRivalsTurn gives best, rival, rival, best, and so on.
func (m *match) isRivalsTurn() bool { return (m.slices+1)&2 != 0 }

func (m *match) sliceSize(most int) int { return max(min(m.size, most), 1) }

func (m *match) record(tasks int, took time.Duration) {
	perTask := float64(took+1) / float64(tasks)
	lead := min(max(math.Log(m.last/perTask), -maxLead), maxLead)
	if m.isRivalsTurn() {
		m.cost += took
	} else {
		lead = -lead
	}
	if m.slices == 1 && took > longSlice && perTask > 2*m.last {
		m.outclassed = true
	}
	if m.slices%2 == 1 { // both slices of a pair have one size
		m.size = int(float64(sliceTime) / min(perTask, m.last))
		if m.slices > warmUpSlices {
			m.lead += lead
		}
	}
	m.slices, m.last = m.slices+1, perTask
}

func (m *match) pairs() int { return (m.slices - warmUpSlices) / 2 }

func (m *match) isOver() bool {
	return m.outclassed || math.Abs(m.lead) >= clearLead || m.pairs() == maxPairs
}

func (m *match) rivalLeads() bool { return m.lead > margin*float64(m.pairs()) }
