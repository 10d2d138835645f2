//go:build !(linux && amd64)

package ffi

func (f Func) status(args []uintptr) int32 { return int32(f.Call(args...)) }
