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
	NoVariants  Variants = iota // for a compiler too slow to be given each kernel again
	CPUVariants                 // one, without the checks that the host can make
	GPUVariants                 // up to three, also with 32-bit indexes and wide accesses
)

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
