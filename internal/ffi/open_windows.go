package ffi

import (
	"fmt"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// open searches the program's folder and the system's, and never the working
// directory, where anybody may have left a library.
func open(name string) (Library, error) {
	flags := uintptr(windows.LOAD_LIBRARY_SEARCH_DEFAULT_DIRS)
	if filepath.IsAbs(name) { // its dependencies may lie beside it
		flags |= windows.LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR
	}
	handle, err := windows.LoadLibraryEx(name, 0, flags)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return func(symbol string) uintptr {
		addr, _ := windows.GetProcAddress(handle, symbol) // zero says that it is missing
		return addr
	}, nil
}
