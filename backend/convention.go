package backend

// Convention is the version of the agreement between compiled kernels and the
// code that launches them. It is the same for PTX, OpenCL C and the CPU. All
// numbers are little-endian.
//
// # Parameters
//
// An entry point takes, in order:
//
//  1. a pointer to global memory for each buffer in [Signature.Params];
//  2. a pointer to an array of fault records;
//  3. the argument block by value: [Signature.BlockSize] bytes, a multiple of
//     8, aligned to 8.
//
// The block starts with the header that the Block constants lay out. Each
// parameter follows at its [Param.Offset]. A value has Go's layout. A buffer is
// two int64: the distance in bytes from its pointer to its first element, and
// its length in elements. Buffers that overlap must be given the same pointer.
// For PTX the distance is added to the pointer at launch, which saves the code
// doing so. The pointer of an empty buffer is never followed.
//
// A view is a buffer, followed by two int64 for each of its [Param.Rank] axes: the
// length, and the stride in elements. The code relies on all its elements lying
// in the buffer.
//
// # Faults
//
// A fault record is [FaultSize] bytes of device memory, zero until a thread
// faults. A launch has one of its own, whose index in the array is one less than
// BlockLaunch. Faulting threads fill it in so that it describes the lowest of them.
// An entry point without [Signature.Sites] leaves it alone.
//
// A fault has two 64-bit values, which its [Site] explains. They make one 128-bit
// number, the first value lowest, that is cut into pieces from its low end. Each
// word at FaultValues has a piece in its low SiteBits bits, and the reader ignores
// the rest. A thread puts the upper bits of its key there, so that an atomic maximum
// of each word leaves the pieces of the lowest thread. A device without 64-bit
// atomics instead writes the key and the pieces while it holds FaultLock.
//
// A thread's number is x + width*(y + height*z). Width and height are the
// grid's, rounded up to whole groups if [Signature.Group] is set.
//
// # Printing
//
// The print buffer holds uint64 words and starts at zero. Word 0 counts the
// words that threads have asked for, and records follow from word 1: the
// thread's number, one more than the index in [Signature.Prints], and a word
// for each operand. A record that does not fit whole is dropped. One thread's
// records stand in the order that it printed them. Without 64-bit atomics the
// count stops soon after 2³⁰.
const Convention = 2

// Offsets in the argument block.
const (
	BlockGrid       = 0  // three int64: the grid's size in threads, as given at launch
	BlockFirstGroup = 24 // three int64: added to the driver's group position, so that a launch can be split
	BlockLaunch     = 48 // uint32, not zero: the same for all parts of a split launch
	BlockKernel     = 52 // uint32: reserved
	BlockHeaderSize = 56
)

// The sizes of a buffer and of a view's axis in the argument block, and the offset
// of the stride in an axis.
const (
	BufferSize = 16
	AxisSize   = 16
	AxisStride = 8
)

// Offsets in the fault record.
const (
	FaultLaunch = 0  // uint32: BlockLaunch
	FaultKernel = 4  // uint32: reserved
	FaultKey    = 8  // uint64: the greatest ^(thread<<SiteBits | site) so far
	FaultWidth  = 16 // uint64
	FaultHeight = 24 // uint64
	FaultLock   = 32 // uint32: protects the key and the values on devices without 64-bit atomics
	FaultValues = 40 // FaultPieces uint64
	FaultSize   = FaultValues + 8*FaultPieces
)

// FaultPieces is how many pieces of SiteBits bits hold a fault's two values.
const FaultPieces = 7

// Limits that compiled code relies on. The launcher enforces them.
const (
	SiteBits     = 20                   // a kernel has fewer than 1<<SiteBits sites
	MaxThreads   = 1<<(64-SiteBits) - 1 // in a launch, after rounding up to groups
	MaxGroupSize = 1024                 // threads in a group
	MaxLen       = 1<<48 - 1            // bytes in a buffer
)
