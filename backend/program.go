package backend

// A Language is a kind of source text.
type Language string

// The languages.
const (
	Go      Language = "Go"
	OpenCLC Language = "OpenCL C"
	PTX     Language = "PTX"
	CUDA    Language = "CUDA C++"
)

// A Source is what a device builds.
type Source struct {
	Language Language
	Name     string   // the file name that logs show
	Text     string   // with any prelude in place
	Headers  []Header // what Text may #include
	Options  []string // for the driver's compiler, one argument each: "-DTILE=16"

	// Module is set if the source came from [Device.Lower].
	Module Module
	// Binary, if not nil, is built instead of Text. It came from
	// [Program.Binary], or from a user, and so may be unfit for the device.
	Binary []byte
}

// A Header is a file that source can include by name.
type Header struct {
	Name, Text string
}

// A Program is built code.
type Program interface {
	// Kernels lists the entry points.
	Kernels() ([]string, error)
	// Kernel returns an entry point, which for a Go kernel is named by
	// [Signature.Symbol]. It is called at most once for each name.
	Kernel(name string) (Kernel, error)
	// Binary returns what [Source.Binary] takes. It is only called if the
	// device has a [DeviceInfo.BinaryFormat].
	Binary() ([]byte, error)
	// Close frees the program and its kernels.
	Close() error
}

// A Kernel is an entry point of a program.
type Kernel interface {
	Info() KernelInfo
}

// KernelInfo is what the driver knows about a kernel.
type KernelInfo struct {
	MaxGroupSize int    // the most threads that a group of this kernel can have
	Group        [3]int // the shape that native source demands, or zero

	// Registers is how many a thread uses, and SpillBytes its memory for values and
	// arrays that are in none. They are zero if the driver does not tell.
	Registers, SpillBytes int

	// Params describes the parameters of a native kernel, if ParamsKnown.
	Params      []NativeParam
	ParamsKnown bool
}

// A NativeParam describes a parameter of a hand-written kernel. Each field is
// zero if the driver does not tell.
type NativeParam struct {
	Name string
	Type string // as the source spells it, such as "float*"
	Kind ParamKind
	// Layout is the Go name of the value's type or of the buffer's element,
	// such as "float32", if that is a number.
	Layout   string
	Size     int  // of a value in bytes; of the pointer where Kind is unknown
	ReadOnly bool // a pointer to const
}

// A ParamKind says what a native parameter takes.
type ParamKind uint8

// The kinds of parameter.
const (
	UnknownParam ParamKind = iota // a value or a buffer
	ValueParam
	BufferParam
	LocalParam
)

// A Launch is one run of a kernel. Go kernels and native ones launch alike:
// the arguments of a Go kernel are the parameters of [Convention].
type Launch struct {
	Groups [3]int // how many groups run along each axis
	Group  [3]int // how many threads each has
	Dims   int    // how many axes the user's grid has: 1, 2 or 3
	Args   []Arg
}

// An Arg is one argument: a value if Value is set, else local memory if Local
// is, else a buffer.
type Arg struct {
	Value []byte

	// Local is a number of bytes of group memory. OpenCL takes it as a
	// parameter. CUDA has no such parameter, and adds it to the launch's
	// dynamic shared memory.
	Local int

	Buffer Buffer // nil gives a null pointer
	// Offset is the distance in bytes from the start of Buffer to the pointer that
	// the kernel gets. For a Go kernel that is not PTX it is zero, and the code adds
	// the distance in its argument block.
	// Size is how many bytes a native kernel is given, and zero for a Go kernel.
	Offset, Size int
}
