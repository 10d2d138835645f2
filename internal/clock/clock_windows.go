package clock

import (
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Go's own clock moves in steps of up to 16 ms here.
var (
	kernel32  = windows.NewLazySystemDLL("kernel32.dll")
	counter   = kernel32.NewProc("QueryPerformanceCounter")
	frequency = read(kernel32.NewProc("QueryPerformanceFrequency"))
	began     = read(counter)
)

func read(p *windows.LazyProc) (n int64) {
	_, _, _ = p.Call(uintptr(unsafe.Pointer(&n))) // neither function can fail
	return n
}

func now() time.Duration {
	ticks := read(counter) - began
	return time.Duration(ticks/frequency)*time.Second + time.Duration(ticks%frequency)*time.Second/time.Duration(frequency)
}
