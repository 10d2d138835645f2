// Package frame lays out the memory through which generated code and the Go
// code that runs it talk to each other.
//
// Generated code keeps nothing on the Go stack. Each batch of lanes is a
// coroutine with a frame of its own: a [Header], and then its spill slots.
//
// The package imports nothing of this module.
package frame

import "unsafe"

// MaxLanes is the most threads in a batch.
const MaxLanes = 64

// Align is the alignment of a frame, and of the memory that it points to.
const Align = 64

// Pad is how many spare bytes lie on both sides of shared memory, private
// memory and tables. Code may read them, and write back what it read.
const Pad = 2048

// A Header starts a frame.
type Header struct {
	// Resume is the address at which the batch goes on, or zero once it has ended.
	Resume uintptr
	// Next is the frame that runs when this one waits for its group.
	Next uintptr
	// Waits is what the batch last waited for: the flags of a barrier, or zero
	// at the end of a group.
	Waits uint32

	// Failed has a bit for each lane that has just failed the check at Site.
	// Values are those that the fault of the lowest shows. Go zeroes them afterwards.
	Site   uint32
	Failed uint64
	Values [2]uint64
	// Alive has a bit for each lane that holds a thread which has not faulted.
	Alive uint64

	// Task is the position of the running task among the launch's Tasks. Left
	// counts the tasks to run, less those of any row that has been started.
	Task, Tasks [3]int64
	Left        int64
	// Batch is the batch's number in its task.
	Batch int64

	// The addresses of the argument block, of the list of buffers, and of the
	// other kinds of memory.
	Block, Buffers, Shared, Private, Tables uintptr

	// Paused and Registers hold the state of a batch that has returned to Go.
	// They belong to the instruction set.
	Paused    uintptr
	_         [24]byte // to a multiple of Align
	Registers [2560]byte

	// Scratch is where vectors are taken apart and put together, a value to a row.
	Scratch [4][8 * MaxLanes]byte
}

// The offsets of a header's fields, and its size.
const (
	Resume    = int64(unsafe.Offsetof(Header{}.Resume))
	Next      = int64(unsafe.Offsetof(Header{}.Next))
	Waits     = int64(unsafe.Offsetof(Header{}.Waits))
	Alive     = int64(unsafe.Offsetof(Header{}.Alive))
	Failed    = int64(unsafe.Offsetof(Header{}.Failed))
	Values    = int64(unsafe.Offsetof(Header{}.Values))
	Site      = int64(unsafe.Offsetof(Header{}.Site))
	Task      = int64(unsafe.Offsetof(Header{}.Task))
	Tasks     = int64(unsafe.Offsetof(Header{}.Tasks))
	Left      = int64(unsafe.Offsetof(Header{}.Left))
	Batch     = int64(unsafe.Offsetof(Header{}.Batch))
	Block     = int64(unsafe.Offsetof(Header{}.Block))
	Buffers   = int64(unsafe.Offsetof(Header{}.Buffers))
	Shared    = int64(unsafe.Offsetof(Header{}.Shared))
	Private   = int64(unsafe.Offsetof(Header{}.Private))
	Tables    = int64(unsafe.Offsetof(Header{}.Tables))
	Paused    = int64(unsafe.Offsetof(Header{}.Paused))
	Registers = int64(unsafe.Offsetof(Header{}.Registers))
	Scratch   = int64(unsafe.Offsetof(Header{}.Scratch))
	Size      = int64(unsafe.Sizeof(Header{}))
)
