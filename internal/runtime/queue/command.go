package queue

import (
	"encoding/binary"
	"errors"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/runtime/memory"
	"github.com/lockstep-go/lockstep/internal/runtime/ordering"
	"github.com/lockstep-go/lockstep/internal/runtime/poison"
	"github.com/lockstep-go/lockstep/internal/runtime/profile"
	"github.com/lockstep-go/lockstep/internal/runtime/timeline"
)

// A Command is one piece of work, prepared for the driver. Submitting it keeps no
// reference to it, so it can be submitted again or reused.
type Command struct {
	Name     string // of the kernel, or of the kind of work
	Work     Work
	caller   string // see [Handle.Caller]; set when it is captured
	Accesses []Access
	// Staged is how many bytes of pinned memory it holds until it has run.
	Staged int
	// Retired, if set, is called when the command has run, with what spoils its
	// result or nil. It is not called if the device is lost first.
	Retired func(*poison.Cause)
}

// numbers returns how much of a queue's depth c takes.
func (c *Command) numbers() int {
	const bytesPerNumber = 32 << 10
	return 1 + int(uint(c.Staged)/bytesPerNumber)
}

// An Access is a command's use of a view.
type Access struct {
	View *memory.View
	Mode Mode
	// Footprint, if set, is the part of the view that is used. Only the search for races needs it.
	Footprint *ordering.Footprint
	// Arg, from 1, and Param say which of a kernel's arguments it is.
	Arg   int
	Param string
}

// Writes reports whether the command may change the view.
func (a *Access) Writes() bool {
	return a.Mode&Writes != 0 || a.Mode&MayWrite != 0 && !a.View.ReadOnly()
}

// A Mode says what a command does to a view. With none it only needs the memory.
type Mode uint8

// The parts of a mode.
const (
	Reads       Mode = 1 << iota
	Writes           // some of it at least
	MayWrite         // nobody knows, so a read-only view is trusted to be only read
	Initialises      // it gives a new buffer its value, which all streams must wait for
	Renews           // like Initialises for memory that a graph uses again: it clears old poison, and no other stream waits for it
	Exports          // the host gets the data, and must hear of any poison
)

// Work is what a command has the driver do.
type Work interface {
	issue(s backend.Commands) error
}

// Write copies pinned memory to the device.
type Write struct{ Dst, Src *memory.View }

func (w Write) issue(s backend.Commands) error {
	return s.Write(w.Dst.Buffer(), w.Dst.Offset(), w.Src.Bytes())
}

// Read copies from the device to pinned memory.
type Read struct{ Dst, Src *memory.View }

func (r Read) issue(s backend.Commands) error {
	return s.Read(r.Dst.Bytes(), r.Src.Buffer(), r.Src.Offset())
}

// Copy copies rows of bytes between views that share none.
type Copy struct {
	Dst, Src           *memory.View
	DstPitch, SrcPitch int
	Width, Rows        int
}

func (c Copy) issue(s backend.Commands) error {
	dst := backend.Region{Buffer: c.Dst.Buffer(), Offset: c.Dst.Offset(), Pitch: c.DstPitch}
	src := backend.Region{Buffer: c.Src.Buffer(), Offset: c.Src.Offset(), Pitch: c.SrcPitch}
	return s.Copy(dst, src, c.Width, c.Rows)
}

// Fill repeats an aligned word of 1, 2 or 4 bytes.
type Fill struct {
	Dst  *memory.View
	Word []byte
}

func (f Fill) issue(s backend.Commands) error {
	return s.Fill(f.Dst.Buffer(), f.Dst.Offset(), f.Dst.Size(), f.Word)
}

// Nothing is no work. It lets the journal check its accesses at that point of the stream.
type Nothing struct{}

func (Nothing) issue(backend.Commands) error { return nil }

// Immediate is work that the caller does itself, on a device whose memory it can
// address. A stream that is not idle refuses it with [ErrBusy].
type Immediate func()

func (f Immediate) issue(backend.Commands) error { //nolint:unparam // it implements Work
	f()
	return nil
}

// Deferred is work that cannot be prepared ahead. It submits commands of its own.
type Deferred func(Handle) error

func (Deferred) issue(backend.Commands) error { return errors.ErrUnsupported }

// An EntryPoint is what all launches of one of a driver's kernels have in common.
type EntryPoint struct {
	Kernel backend.Kernel
	Code   *timeline.Usage // of the program that it is in
	// Signature is nil for a native kernel.
	Signature *backend.Signature
	// MaxGroups is the driver's limit, past which a Go kernel is launched in parts.
	MaxGroups [3]int
	Profile   *profile.Entry
}

// A Launch runs a kernel.
type Launch struct {
	*EntryPoint
	// Launch describes the whole grid. For a Go kernel its last two arguments are
	// the fault records, which the queue fills in, and the argument block.
	backend.Launch
	// FailedPrecondition says why the entry point is the general code, if a kernel has variants.
	FailedPrecondition string

	parts uint64 // how many launches the driver got
}

// setRecord gives a Go kernel's launch its fault record, by index.
func (l *Launch) setRecord(records backend.Buffer, index int) {
	args := (*[2]backend.Arg)(l.Args[len(l.Args)-2:])
	args[0].Buffer = records
	binary.LittleEndian.PutUint32(args[1].Value[backend.BlockLaunch:backend.BlockLaunch+4], uint32(index+1))
}

func (l *Launch) issue(s backend.Commands) error {
	if most := &l.MaxGroups; l.Groups[0] > most[0] || l.Groups[1] > most[1] || l.Groups[2] > most[2] {
		return l.issueInParts(s)
	}
	err := s.Launch(l.Kernel, &l.Launch)
	if l.parts = 1; err != nil {
		l.parts = 0
	}
	return err
}

func (l *Launch) issueInParts(s backend.Commands) error {
	l.parts = 0
	all, most := l.Groups, &l.MaxGroups
	defer func() { l.Groups = all }()
	block := l.Args[len(l.Args)-1].Value
	part := func(axis, first int) {
		l.Groups[axis] = min(all[axis]-first, most[axis])
		binary.LittleEndian.PutUint64(block[backend.BlockFirstGroup+8*axis:], uint64(first))
	}
	for z := 0; z < all[2]; z += l.Groups[2] {
		part(2, z)
		for y := 0; y < all[1]; y += l.Groups[1] {
			part(1, y)
			for x := 0; x < all[0]; x += l.Groups[0] {
				part(0, x)
				if err := s.Launch(l.Kernel, &l.Launch); err != nil {
					return err
				}
				l.parts++
			}
		}
	}
	return nil
}

// waitFor holds a stream back until another's fence has passed.
type waitFor struct {
	waiter *Queue
	line   *timeline.Timeline
	fence  *timeline.Fence
	event  *Event // if the user asked for it; the stream then inherits its errors
	passed bool   // the host has waited in the driver's place
}

func (w *waitFor) issue(backend.Commands) error {
	if w.passed {
		return nil
	}
	return w.waiter.driver.Wait(w.fence.Event)
}
