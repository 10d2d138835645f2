// Package ffi loads C libraries at run time and calls them, without cgo.
//
// It never unloads a library: drivers run threads of their own, which would
// outlive their code.
//
// Libraries are loaded and called in the default floating-point mode, and cannot
// change the thread's. A driver folds constants on the calling thread, and one for
// a CPU runs kernels on threads that take their mode from it.
//
// Of this module, the package imports only fpmode.
package ffi

import (
	"errors"
	"fmt"
	"strings"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/lockstep-go/lockstep/internal/fpmode"
)

// A Library returns the address of a symbol, or zero if it has none.
type Library func(symbol string) uintptr

// Open loads the first of the named libraries that the system can load.
func Open(names ...string) (Library, error) {
	var reasons []string
	for _, name := range names {
		lib, err := fpmode.Try(func() (Library, error) { return open(name) })
		if err == nil {
			return lib, nil
		}
		reasons = append(reasons, err.Error())
	}
	return nil, errors.New(strings.Join(reasons, "; "))
}

// A Binder looks up functions, and remembers the required ones that it missed.
type Binder struct {
	Library Library
	missing []string
}

// Optional returns a function that the library may lack.
func (b *Binder) Optional(name string) Func { return Func{Name: name, addr: b.Library(name)} }

// Required returns a function that may be called if Err returns nil.
func (b *Binder) Required(name string) Func {
	f := b.Optional(name)
	if !f.Exists() {
		b.missing = append(b.missing, name)
	}
	return f
}

// Err names the required functions that the library lacks.
func (b *Binder) Err() error {
	if len(b.missing) == 0 {
		return nil
	}
	return fmt.Errorf("it lacks %s", strings.Join(b.missing, ", "))
}

// A Func is a C function whose parameters and result are integers or pointers.
type Func struct {
	Name string
	addr uintptr
}

// Exists reports whether the library has the function.
func (f Func) Exists() bool { return f.addr != 0 }

// Call calls a function that returns a pointer or nothing of interest.
//
// A pointer must be converted to uintptr in the argument list itself, which
// moves its target to the heap and keeps it alive, or else point to heap memory
// that the caller keeps alive. A wrapper needs the same directive as Call. The
// list is allocated too, unless it is passed as a slice.
//
//go:uintptrescapes
func (f Func) Call(args ...uintptr) (result uintptr) {
	fpmode.Do(func() { result, _, _ = purego.SyscallN(f.addr, args...) })
	return result
}

// Status is like Call, for a function that returns a 32-bit status.
//
//go:uintptrescapes
func (f Func) Status(args ...uintptr) int32 { return f.status(args) }

// CString returns s with a terminating zero.
func CString(s string) *byte { return &append([]byte(s), 0)[0] }

// CStrings returns an array of C strings, which ends with a null pointer.
func CStrings(list []string) **byte {
	array := make([]*byte, len(list)+1)
	for i, s := range list {
		array[i] = CString(s)
	}
	return &array[0]
}

// GoString returns a copy of the C string at p, which may be nil.
func GoString(p *byte) string {
	n := 0
	for p != nil && *(*byte)(unsafe.Add(unsafe.Pointer(p), n)) != 0 {
		n++
	}
	return string(unsafe.Slice(p, n))
}

// Text returns what stands before the first zero in b, or all of it.
func Text(b []byte) string {
	text, _, _ := strings.Cut(string(b), "\x00")
	return text
}

// Pointer returns the C pointer that a function gave as its result.
func Pointer(result uintptr) *byte { return *(**byte)(unsafe.Pointer(&result)) }
