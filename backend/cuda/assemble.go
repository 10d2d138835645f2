package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/ffi"
)

// assemble turns PTX into a cubin, which loading it as a module would not give back.
//
// The driver's assembler makes the same code as that would. The linker makes slower
// code, but it is a documented part of every driver. So it takes over where the
// assembler is missing or refuses, and it is the one that reports mistakes.
func (d *device) assemble(src backend.Source) (cubin []byte, log string, err error) {
	if len(src.Headers) > 0 {
		return nil, "", fmt.Errorf("%w: PTX has no preprocessor, and so no headers", backend.ErrUnsupported)
	}
	options, err := parseOptions(src.Options)
	if err != nil {
		return nil, "", err
	}
	a, err := d.cu.assembler()
	if err == nil {
		cubin, log, err = a.assemble(src.Text, append([]string{fmt.Sprint("--gpu-name=sm_", d.capability)}, src.Options...))
	}
	if err == nil {
		return cubin, log, nil
	}
	d.logger.Debug("PTX goes through the driver's linker", "source", src.Name, "because", err)
	return d.link(src, options)
}

// An option is one of ptxas's, as the driver's linker takes it.
type option struct {
	name  uint32
	value uintptr
}

// knownOptions holds the options of ptxas that the linker has too. Those with a
// limit are followed by a number.
var knownOptions = map[string]struct {
	name  uint32
	limit uint64
}{
	"-O":             {jitOptimizationLevel, 4},
	"-maxrregcount=": {jitMaxRegisters, 255},
	"-lineinfo":      {name: jitLineInfo},
	"-g":             {name: jitDebugInfo},
	"-v":             {name: jitLogVerbose},
}

func parseOptions(texts []string) (options []option, err error) {
	for _, text := range texts {
		flag := strings.TrimRight(text, "0123456789")
		known, ok := knownOptions[flag]
		value := uint64(1)
		if known.limit > 0 || flag != text {
			value, err = strconv.ParseUint(text[len(flag):], 10, 8)
			ok = ok && err == nil && known.limit > 0 && value <= known.limit
		}
		if !ok {
			return nil, fmt.Errorf("%w: option %q; PTX takes -O0 to -O4, -maxrregcount=N, -lineinfo, -g and -v", backend.ErrUnsupported, text)
		}
		options = append(options, option{known.name, uintptr(value)})
	}
	return options, nil
}

// An assembler is the ptxas inside the driver. On Linux that is a library of its
// own, with the interface of the toolkit's nvPTXCompiler.h.
type assembler struct {
	create, compile, destroy ffi.Func
	cubin, remarks           output
}

// openAssembler opens the library by the name that the driver itself uses.
func openAssembler() (ffi.Library, error) { return ffi.Open("libnvidia-ptxjitcompiler.so.1") }

func loadAssembler(open func() (ffi.Library, error)) (*assembler, error) {
	lib, err := open()
	if err != nil {
		return nil, err
	}
	b := ffi.Binder{Library: lib}
	a := &assembler{
		create:  b.Required("nvPTXCompilerCreate"),
		compile: b.Required("nvPTXCompilerCompile"),
		destroy: b.Required("nvPTXCompilerDestroy"),
		cubin:   bindOutput(&b, "nvPTXCompilerGetCompiledProgram"),
		remarks: bindOutput(&b, "nvPTXCompilerGetInfoLog"),
	}
	return a, b.Err()
}

//go:uintptrescapes
func (*assembler) call(f ffi.Func, args ...uintptr) error {
	if code := f.Status(args...); code != 0 {
		return fmt.Errorf("%s: error %d", f.Name, code)
	}
	return nil
}

func (a *assembler) assemble(ptx string, options []string) (cubin []byte, log string, err error) {
	var job uintptr
	if err := a.call(a.create, uintptr(unsafe.Pointer(&job)), uintptr(len(ptx)), uintptr(unsafe.Pointer(ffi.CString(ptx)))); err != nil {
		return nil, "", err
	}
	defer func() { err = errors.Join(err, a.call(a.destroy, uintptr(unsafe.Pointer(&job)))) }()
	if err := a.call(a.compile, job, uintptr(len(options)), uintptr(unsafe.Pointer(ffi.CStrings(options)))); err != nil {
		return nil, "", err
	}
	remarks, logErr := a.fetch(job, a.remarks)
	if cubin, err = a.fetch(job, a.cubin); err == nil && len(cubin) == 0 {
		err = errors.New("the assembler gave no code")
	}
	return cubin, strings.TrimSpace(ffi.Text(remarks)), cmp.Or(err, logErr)
}

func (a *assembler) fetch(job uintptr, o output) ([]byte, error) {
	var size int
	if err := a.call(o.size, job, uintptr(unsafe.Pointer(&size))); err != nil || size == 0 {
		return nil, err
	}
	data := make([]byte, size+1) // a log's size leaves out its terminating zero
	return data[:size], a.call(o.get, job, uintptr(unsafe.Pointer(&data[0])))
}
