package cuda

import (
	"bytes"
	"errors"
	"runtime"
	"strings"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/ffi"
)

// link turns PTX into a cubin through the driver's linker. That makes relocatable
// code, in which the rare cases of an exact division or square root are calls by the
// full ABI, so the whole kernel needs more registers.
func (d *device) link(src backend.Source, options []option) (cubin []byte, log string, err error) {
	// The driver cuts its log to the room that it is given.
	for room := 1 << 16; ; room *= 16 {
		l := newLinker(options, room)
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

func newLinker(options []option, room int) *linker {
	l := &linker{problems: make([]byte, room), remarks: make([]byte, room)}
	l.set(jitErrorLogBuffer, uintptr(unsafe.Pointer(&l.problems[0])))
	l.set(jitErrorLogSize, uintptr(room))
	l.set(jitInfoLogBuffer, uintptr(unsafe.Pointer(&l.remarks[0])))
	l.set(jitInfoLogSize, uintptr(room))
	for _, o := range options {
		l.set(o.name, o.value)
	}
	return l
}

func (l *linker) set(name uint32, value uintptr) {
	l.names, l.values = append(l.names, name), append(l.values, value)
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
