package ffi

import (
	"encoding/binary"
	"sync"
	"syscall"
	"unsafe"
)

// These are shared with divide_linux_amd64.s.
//
//nolint:unused // the assembly reads them
var (
	divideHandler  uintptr // the address of the handler there
	nextHandler    uintptr // the handler that it replaced
	workerNameWord = binary.LittleEndian.Uint64([]byte(workerName + "\x00"))
)

// SkipDivideErrors lets the threads of [StartWorkers] go on after an integer
// division by zero, or one that overflows, with an unspecified result. Every other
// SIGFPE still reaches the handler that the process had.
func SkipDivideErrors() { installDivideHandler() }

var installDivideHandler = sync.OnceFunc(func() {
	const flagsWord, sigInfo = 16, 4 // sa_flags follows a mask of 1024 bits
	defer KeepSignals()()
	host.Lock()
	defer host.Unlock()
	a := &host.actions[syscall.SIGFPE]
	if a.handler <= sigIgn { // the program is a library in one that handles none
		return
	}
	nextHandler, a.handler = a.handler, divideHandler
	a.rest[flagsWord] |= sigInfo
	sigaction().Call(uintptr(syscall.SIGFPE), uintptr(unsafe.Pointer(a)), 0)
})
