package backend

// DeviceInfo describes a device and its limits.
type DeviceInfo struct {
	// ID is the name that opens the device, such as "cuda:0". A backend may
	// leave it empty, for its own name, a colon and the device's index.
	ID     string
	Name   string // such as "NVIDIA H100 80GB HBM3"
	Vendor string
	Driver string // its name and version
	Kind   DeviceKind
	// Unlisted marks a special form of another device, which opens only by its
	// ID. If it is also Unfit it does not open, and the error gives that reason.
	Unlisted bool

	Units       int // multiprocessors, compute units or cores
	AddressBits int
	Has         Features
	// Emulated is what Go kernels get by other means than the device's own. A driver is tested
	// when its device is opened, so only an open device has the full answer.
	Emulated Emulation
	// Slow, if not empty, says why the CPU is likely to be faster. "auto" then passes over the device.
	Slow string
	// Unfit, if not empty, says why Go kernels cannot keep their promise on the
	// device. They are then refused, and native programs still run.
	Unfit string

	MemoryBytes    int // in all
	MaxBufferBytes int // in one buffer
	MaxSharedBytes int // of group memory in one group
	MaxArgBytes    int // of all a launch's arguments, counting 8 for a pointer

	MaxGroupSize int    // threads in a group
	MaxGroup     [3]int // threads in a group, along each axis
	MaxGroups    [3]int // groups in a launch, along each axis
	// GroupSize is how many threads a group should have where the choice is free.
	GroupSize int

	// BinaryFormat names all that a program's binary depends on beyond its
	// [Source]: the device's model and the driver's version. It is empty if
	// the device has no binaries.
	BinaryFormat string
}

// A DeviceKind says what sort of hardware a device is.
type DeviceKind string

// The kinds of device.
const (
	CPU         DeviceKind = "CPU"
	GPU         DeviceKind = "GPU"
	Accelerator DeviceKind = "accelerator"
)
