package peers

import (
	"errors"
	"fmt"
	"strings"

	"github.com/ebitengine/purego"
)

// A library is a loaded shared library. It is never unloaded.
type library struct {
	handle uintptr
	prefix string // of all its symbols
	err    error  // about those that bind missed
}

// load loads the first of the named libraries that it can.
func load(names ...string) (*library, error) {
	var reasons []string
	for _, name := range names {
		handle, err := openLibrary(name)
		if err == nil {
			return &library{handle: handle}, nil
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

// status returns the error, if any, that a function of CUDA's gave as a code.
func status(of string, code int32) error {
	if code != 0 {
		return fmt.Errorf("%s: error %d", of, code)
	}
	return nil
}

// A cudaBuffer is a lockstep.Buffer of any type, on a CUDA device.
type cudaBuffer interface{ Handle() (uintptr, int) }

// address returns where a buffer starts.
func address(b cudaBuffer) uintptr {
	handle, offset := b.Handle()
	return handle + uintptr(offset)
}
