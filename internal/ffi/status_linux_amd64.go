package ffi

import (
	"unsafe"

	"github.com/lockstep-go/lockstep/internal/fpmode"
)

// The runtime keeps cgocall open to this use, and purego rests on it too.
//
//go:linkname cgocall runtime.cgocall
//go:noescape
func cgocall(fn uintptr, arg unsafe.Pointer) int32

// trampoline is the address of the code in status_linux_amd64.s.
var trampoline uintptr

// A frame is what the trampoline reads. It does so before it calls, so the
// frame may lie on a stack that a callback then moves.
type frame struct {
	fn   uintptr
	mode fpmode.Mode // to call it in
	args [14]uintptr
}

// status goes around purego, whose room for 32 arguments, floats and errno
// takes two thirds of its time and a twentieth of a CUDA launch.
func (f Func) status(args []uintptr) int32 {
	fr := frame{fn: f.addr, mode: fpmode.Default}
	if copy(fr.args[:], args) < len(args) {
		return int32(f.Call(args...))
	}
	return cgocall(trampoline, unsafe.Pointer(&fr))
}
