package cuda

import (
	"bytes"
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/backend/internal/ffi"
)

// assemble turns PTX into a cubin. It goes through the driver's linker, because
// loading PTX directly would not give the cubin back. The price is relocatable
// code, which takes a few more registers around exact divisions and square roots.
func (d *device) assemble(src backend.Source) (cubin []byte, log string, err error) {
	if len(src.Headers) > 0 {
		return nil, "", fmt.Errorf("%w: PTX has no preprocessor, and so no headers", backend.ErrUnsupported)
	}
	// The driver cuts its log to the room that it is given.
	for room := 1 << 16; ; room *= 16 {
		l, err := newLinker(src.Options, room)
		if err != nil {
			return nil, "", err
		}
		cubin, err := l.link(d, src)
		problems, remarks := ffi.Text(l.problems), ffi.Text(l.remarks)
		if max(len(problems), len(remarks)) < room/2 {
			return cubin, strings.TrimSpace(problems + "\n" + remarks), err
		}
	}
}

// A linker holds the options of one link, which the driver reads and writes
// until that is over.
type linker struct {
	names             []uint32
	values            []uintptr
	problems, remarks []byte
}

func newLinker(options []string, room int) (*linker, error) {
	l := &linker{problems: make([]byte, room), remarks: make([]byte, room)}
	l.set(jitErrorLogBuffer, uintptr(unsafe.Pointer(&l.problems[0])))
	l.set(jitErrorLogSize, uintptr(room))
	l.set(jitInfoLogBuffer, uintptr(unsafe.Pointer(&l.remarks[0])))
	l.set(jitInfoLogSize, uintptr(room))
	for _, option := range options {
		if !l.parse(option) {
			return nil, fmt.Errorf("%w: option %q; PTX takes -O0 to -O4, -maxrregcount=N, -lineinfo, -g and -v", backend.ErrUnsupported, option)
		}
	}
	return l, nil
}

func (l *linker) set(name uint32, value uintptr) {
	l.names, l.values = append(l.names, name), append(l.values, value)
}

// jitOptions holds the options of ptxas that the driver has too. Those with a
// limit are followed by a number.
var jitOptions = map[string]struct {
	name  uint32
	limit uint64
}{
	"-O":             {jitOptimizationLevel, 4},
	"-maxrregcount=": {jitMaxRegisters, 255},
	"-lineinfo":      {name: jitLineInfo},
	"-g":             {name: jitDebugInfo},
	"-v":             {name: jitLogVerbose},
}

func (l *linker) parse(text string) bool {
	flag := strings.TrimRight(text, "0123456789")
	option, ok := jitOptions[flag]
	value := uint64(1)
	if option.limit > 0 || flag != text {
		var err error
		value, err = strconv.ParseUint(text[len(flag):], 10, 8)
		ok = ok && err == nil && option.limit > 0 && value <= option.limit
	}
	l.set(option.name, uintptr(value))
	return ok
}

func (l *linker) link(d *device, src backend.Source) (cubin []byte, err error) {
	defer runtime.KeepAlive(l)
	var state uintptr
	err = d.call(&d.cu.linkCreate, uintptr(len(l.names)), uintptr(unsafe.Pointer(&l.names[0])),
		uintptr(unsafe.Pointer(&l.values[0])), uintptr(unsafe.Pointer(&state)))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, d.release(&d.cu.linkDestroy, state)) }()

	err = d.call(&d.cu.linkAddData, state, jitInputPTX, uintptr(unsafe.Pointer(ffi.CString(src.Text))), uintptr(len(src.Text)+1),
		uintptr(unsafe.Pointer(ffi.CString(src.Name))), 0, 0, 0)
	if err != nil {
		return nil, err
	}
	var start *byte
	var size int
	if err := d.call(&d.cu.linkComplete, state, uintptr(unsafe.Pointer(&start)), uintptr(unsafe.Pointer(&size))); err != nil {
		return nil, err
	}
	return bytes.Clone(unsafe.Slice(start, size)), nil
}
