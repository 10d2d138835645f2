// Package profile adds up what a device's kernels cost, and keeps a timeline of its work.
//
// Of this module, it imports only backend and clock.
package profile

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/clock"
)

// MaxSpans is how much work a timeline holds. Later work still counts in the table.
const MaxSpans = 1 << 20

// maxNotes bounds the callers, and the failed preconditions, that a row lists.
const maxNotes = 8

// A Log is the profile of one device. It is safe for concurrent use.
type Log struct {
	device string

	mu      sync.Mutex
	rows    map[key]*Row
	spans   []Span
	dropped int
	tracks  int
}

type key struct{ program, name string }

// A Row is the totals of one kernel, or one kind of copy, as lockstep.KernelProfile is.
type Row struct {
	Program, Name         string
	Callers               []string
	Launches              int
	Time, Build           time.Duration
	Registers, SpillBytes int
	General               int
	FailedPreconditions   []string
	Emulated              backend.Emulation
}

// An Entry describes an entry point of a kernel.
type Entry struct {
	Program               string
	Registers, SpillBytes int
}

// A Span is one piece of work that has run.
type Span struct {
	Name, Caller       string
	Entry              *Entry // nil unless it is a launch
	FailedPrecondition string
	Track              int // of its stream, or buildTrack
	Start, Length      time.Duration
}

const buildTrack = 0

// New returns the empty log of a device.
func New(device string) *Log { return &Log{device: device, rows: map[key]*Row{}} }

// Now returns the time on the timeline's clock, which all devices share.
func (*Log) Now() time.Duration { return clock.Now() }

// NewTrack returns the track for another stream.
func (l *Log) NewTrack() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.tracks++
	return l.tracks
}

// Add adds work that has run.
func (l *Log) Add(s Span) {
	entry := cmp.Or(s.Entry, new(Entry))
	l.mu.Lock()
	defer l.mu.Unlock()
	r := l.row(entry.Program, s.Name)
	r.Launches++
	r.Time += s.Length
	r.Registers, r.SpillBytes = max(r.Registers, entry.Registers), max(r.SpillBytes, entry.SpillBytes)
	r.Callers = noted(r.Callers, s.Caller)
	if s.FailedPrecondition != "" {
		r.General++
		r.FailedPreconditions = noted(r.FailedPreconditions, s.FailedPrecondition)
	}
	l.keep(s)
}

// Built adds a build that has just ended, whose kernels share its time. The log may be nil.
func (l *Log) Built(program string, kernels []string, took time.Duration) {
	if l == nil || len(kernels) == 0 {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, name := range kernels {
		l.row(program, name).Build += took / time.Duration(len(kernels))
	}
	name := program
	if len(kernels) == 1 {
		name = kernels[0]
	}
	l.keep(Span{Name: name, Entry: &Entry{Program: program}, Track: buildTrack, Start: l.Now() - took, Length: took})
}

// Emulates notes what the device emulates for a kernel. The log may be nil.
func (l *Log) Emulates(program, kernel string, e backend.Emulation) {
	if l == nil || e == 0 {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.row(program, kernel).Emulated |= e
}

func (l *Log) row(program, name string) *Row {
	k := key{program, name}
	if l.rows[k] == nil {
		l.rows[k] = &Row{Program: program, Name: name}
	}
	return l.rows[k]
}

func (l *Log) keep(s Span) {
	if len(l.spans) < MaxSpans {
		l.spans = append(l.spans, s)
	} else {
		l.dropped++
	}
}

func noted(notes []string, note string) []string {
	if note == "" || len(notes) == maxNotes || slices.Contains(notes, note) {
		return notes
	}
	return append(notes, note)
}

// Rows returns the totals so far, the longest time first.
func (l *Log) Rows() []Row {
	l.mu.Lock()
	defer l.mu.Unlock()
	var rows []Row
	for _, r := range l.rows {
		row := *r
		row.Callers, row.FailedPreconditions = slices.Sorted(slices.Values(r.Callers)), slices.Clone(r.FailedPreconditions)
		rows = append(rows, row)
	}
	slices.SortFunc(rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(a.Program, b.Program), cmp.Compare(a.Name, b.Name))
	})
	return rows
}

// Timeline returns the work so far.
func (l *Log) Timeline() Timeline {
	l.mu.Lock()
	defer l.mu.Unlock()
	return Timeline{l.device, slices.Clip(l.spans), l.tracks, l.dropped}
}
