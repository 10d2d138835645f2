//go:build unix

package ffi

import "github.com/ebitengine/purego"

func open(name string) (Library, error) {
	handle, err := purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, err
	}
	return symbols(handle), nil
}

func symbols(handle uintptr) Library {
	return func(symbol string) uintptr {
		addr, _ := purego.Dlsym(handle, symbol) // zero says that it is missing
		return addr
	}
}
