package execmem

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"unsafe"
)

// checkSigning returns an error if the process may run only signed code, as
// under the hardened runtime. The system would then let memory become
// executable, and kill the process at the first jump there.
func checkSigning() error {
	const status, enforcement = 0, 0x1000 // CS_OPS_STATUS and CS_ENFORCEMENT
	var flags uint32
	_, _, errno := syscall.Syscall6(syscall.SYS_CSOPS, uintptr(os.Getpid()), status, uintptr(unsafe.Pointer(&flags)), unsafe.Sizeof(flags), 0, 0)
	switch {
	case errno != 0:
		return fmt.Errorf("cannot tell whether code must be signed: %w", errno)
	case flags&enforcement != 0:
		return errors.New("code must be signed, for want of the entitlement com.apple.security.cs.allow-unsigned-executable-memory")
	default:
		return nil
	}
}
