package backend

// The interfaces in this file are optional. Package lockstep asks a backend's
// objects for each, and does without where it is missing.

// A Describer is a [Device] that says which code suits it.
type Describer interface {
	Traits() Traits
}

// Traits are the facts about a device that only the compiler and the launcher need.
type Traits struct {
	// Variants says which further entry points each Go kernel gets.
	Variants Variants
	// Addresses is set if a [Buffer]'s handle is the address of its first byte.
	Addresses bool
	// QueueDepth, if not zero, bounds the unfinished operations of a stream. It is
	// for a driver that blocks past some number, where no context could end the wait.
	QueueDepth int
	// OwnCache is set if the driver keeps what it builds for later runs, and
	// [Program.Binary] is slow. A launch then asks for no binary for the disk cache.
	OwnCache bool
}

// TraitsOf returns the traits of d, which info describes. A device that is no
// [Describer] has opaque handles, and GPUVariants unless it is a CPU.
func TraitsOf(d Device, info DeviceInfo) Traits {
	if d, ok := d.(Describer); ok {
		return d.Traits()
	}
	if info.Kind == CPU {
		return Traits{}
	}
	return Traits{Variants: GPUVariants}
}

// Variants names a family of entry points that are faster than a kernel's general
// code, but need more of a launch. The launcher picks one for each launch.
type Variants uint8

// The families.
const (
	NoVariants     Variants = iota // for a compiler too slow to be given each kernel again
	CPUVariants                    // without the checks that the host can make: one, or one for each layout of views
	GPUVariants                    // up to four, also with 32-bit indexes and wide accesses
	SerialVariants                 // up to four, without those checks, and one for disjoint buffers: see [OpenCLTarget.SerialStack]
)

// A Prober is a [Device] that can say more of itself once it is open.
type Prober interface {
	// Probe tests the driver, and corrects what the backend has listed for the device.
	Probe(*DeviceInfo)
}

// A Locator is a [Buffer] that knows where its memory lies, so that two which
// share bytes can be told. Otherwise they share only what one handle names.
type Locator interface {
	Locate() Extent
}

// An Extent is where a buffer starts: at an offset into a space of memory.
// Different spaces of a backend share no byte.
type Extent struct {
	Space, Offset uintptr
}

// A Pinner is a [Device] that can transfer memory of Go's at full speed. The streams
// of another are given such memory as it is.
type Pinner interface {
	// Pin returns a HostBuffer that is mem itself: whole pages, which stay in place
	// until it is closed. After [ErrUnsupported] the streams are given mem as it is.
	Pin(mem []byte) (HostBuffer, error)
}

// A Peer is a [Device] that can use what some other open devices have made.
type Peer interface {
	// Reaches reports whether [Stream.Wait] takes the events of other, and whether
	// [Stream.Copy] takes its buffers as the source of one row.
	Reaches(other Device) bool
}

// A LaunchCounter is a [Stream] that can tell which launches an Abort came too late
// for. On another, all count as dropped that no wait has seen finish.
type LaunchCounter interface {
	// FinishedLaunches returns how many of the stream's launches have ever ended.
	// Like Abort, it may be called during the stream's other methods.
	FinishedLaunches() uint64
}

// A RaceFinder is a [Stream] that also reports races, as faults. Work on such streams
// is checked for races between them too.
type RaceFinder interface {
	// TakeRace returns the race that made the launch with the given [BlockLaunch]
	// fill in its fault record, or nil if that was a plain fault.
	TakeRace(launch uint32) error
}

// A Grapher is a [Device] whose driver can run a sequence of work in one call.
type Grapher interface {
	// NewGraph returns a graph of empty steps, or [ErrUnsupported].
	NewGraph(steps int) (Graph, error)
}

// A Graph is a sequence of steps, each with any amount of work. Its methods are called
// one at a time, and its runs never overlap. Only during Run and the work that it
// queues are the buffers and kernels sure to be open.
type Graph interface {
	// Step empties a step, and returns the means to give it work. Runs that are
	// already queued do not change.
	Step(i int) Commands
	// Run queues the work of all steps, in order. After [ErrUnsupported] it has queued
	// nothing, and the work is queued piece by piece instead.
	Run(Stream) error
	Close() error
}

// Commands are the methods of a [Stream] that a [Graph] has too.
type Commands interface {
	Write(dst Buffer, offset int, src []byte) error
	Read(dst []byte, src Buffer, offset int) error
	Copy(dst, src Region, width, rows int) error
	Fill(dst Buffer, offset, size int, pattern []byte) error
	Launch(k Kernel, l *Launch) error
}
