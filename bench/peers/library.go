package peers

import (
	"errors"
	"fmt"
	"strings"

	"github.com/ebitengine/purego"
)

// A library is a loaded shared library. It is never unloaded.
type library struct {
	handle  uintptr
	prefix  string             // of all its symbols
	symbols map[string]uintptr // that call has looked up
	err     error              // about those that bind missed
}

// load loads the first of the named libraries that it can.
func load(names ...string) (*library, error) {
	var reasons []string
	for _, name := range names {
		handle, err := openLibrary(name)
		if err == nil {
			return &library{handle: handle, symbols: make(map[string]uintptr)}, nil
		}
		reasons = append(reasons, err.Error())
	}
	return nil, errors.New(strings.Join(reasons, "; "))
}

// bind makes *f call the named function.
func bind[F any](l *library, f *F, name string) {
	address, err := findSymbol(l.handle, l.prefix+name)
	if err != nil {
		l.err = errors.Join(l.err, err)
		return
	}
	purego.RegisterFunc(f, address)
}

// call calls a function whose arguments are all integers and addresses.
func (l *library) call(name string, args ...uintptr) (result uintptr, err error) {
	address, ok := l.symbols[name]
	if !ok {
		if address, err = findSymbol(l.handle, l.prefix+name); err != nil {
			return 0, err
		}
		l.symbols[name] = address
	}
	result, _, _ = purego.SyscallN(address, args...)
	return result, nil
}

// callCUDA is call, for a function that returns a status.
func (l *library) callCUDA(name string, args ...uintptr) error {
	code, err := l.call(name, args...)
	return errors.Join(err, status(name, int32(code)))
}

// status returns the error, if any, that a function of CUDA's gave as a code.
func status(of string, code int32) error {
	if code != 0 {
		return fmt.Errorf("%s: error %d", of, code)
	}
	return nil
}

// A CUDABuffer is a lockstep.Buffer of any type, on a CUDA device.
type CUDABuffer interface{ Handle() (uintptr, int) }

// Address returns where a buffer starts.
func Address(b CUDABuffer) uintptr {
	handle, offset := b.Handle()
	return handle + uintptr(offset)
}
