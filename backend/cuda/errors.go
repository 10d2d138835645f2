package cuda

import (
	"fmt"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/ffi"
)

// A status is the result of a CUDA function.
type status int32

// The statuses that the backend tells apart.
const (
	errInvalidValue     status = 1
	errOutOfMemory      status = 2
	errStubLibrary      status = 34
	errInvalidContext   status = 201
	errInvalidHandle    status = 400
	errNotReady         status = 600
	errLaunchTimeout    status = 702
	errContextDestroyed status = 709
	errNotSupported     status = 801
)

// errorNames holds the driver's functions that describe a status.
type errorNames struct{ name, text ffi.Func }

func (f *function) check(code status) error {
	switch code {
	case 0:
		return nil
	case errNotReady: // the usual result of a poll, so it is not described
		return code
	}
	var name, text *byte
	f.errors.name.Call(uintptr(code), uintptr(unsafe.Pointer(&name)))
	f.errors.text.Call(uintptr(code), uintptr(unsafe.Pointer(&text)))
	if name == nil || text == nil {
		return fmt.Errorf("%s: %w", f.Name, code)
	}
	return fmt.Errorf("%s: %w (%s: %s)", f.Name, code, ffi.GoString(name), ffi.GoString(text))
}

func (s status) Error() string {
	text := fmt.Sprintf("CUDA error %d", int32(s))
	if s == errLaunchTimeout {
		text += ": the watchdog of a GPU that drives a display stopped a kernel that ran too long; split the work into shorter launches"
	}
	if kind := s.Unwrap(); kind != nil {
		return kind.Error() + ": " + text
	}
	return text
}

// Unwrap returns the kind of error that s is, if it is one of package backend's.
func (s status) Unwrap() error {
	switch {
	case s == errOutOfMemory:
		return backend.ErrOutOfMemory
	case s == errNotSupported:
		return backend.ErrUnsupported
	case sticky[s]:
		return backend.ErrDeviceLost
	default:
		return nil
	}
}

// sticky holds the errors that end a context. The driver then returns the same
// one from every call, so it need not be remembered here.
var sticky = map[status]bool{
	4:   true, // DEINITIALIZED
	214: true, // ECC_UNCORRECTABLE
	220: true, // NVLINK_UNCORRECTABLE
	226: true, // CONTAINED
	700: true, // ILLEGAL_ADDRESS
	702: true, // LAUNCH_TIMEOUT
	709: true, // CONTEXT_IS_DESTROYED
	710: true, // ASSERT
	714: true, // HARDWARE_STACK_ERROR
	715: true, // ILLEGAL_INSTRUCTION
	716: true, // MISALIGNED_ADDRESS
	717: true, // INVALID_ADDRESS_SPACE
	718: true, // INVALID_PC
	719: true, // LAUNCH_FAILED
	721: true, // TENSOR_MEMORY_LEAK
	810: true, // MPS_CLIENT_TERMINATED
	911: true, // EXTERNAL_DEVICE
}
