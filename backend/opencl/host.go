package opencl

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/ffi"
)

// This file holds what the drivers of CPUs need from the host.

func (hw *hardware) poclCPU() bool { return hw.pocl && hw.info.Kind == backend.CPU }

func (hw *hardware) intelCPU() bool {
	return strings.HasPrefix(hw.info.Driver, "Intel") && hw.info.Kind == backend.CPU
}

// findWorkerStack returns the value of hw.workerStack.
func (hw *hardware) findWorkerStack() int {
	name := hw.info.Name
	switch {
	case hw.info.Kind != backend.CPU:
		return 0
	case hw.intelCPU(): // it sizes its stacks itself, and limits each kernel's groups to fit
		return 0
	case hw.pocl && !strings.HasPrefix(name, "basic") && !strings.HasPrefix(name, "cpu-minimal"): // those two run on the caller's thread
		return ffi.WorkerStack(hw.info.Units)
	}
	return ffi.ThreadStack()
}

// poclFindsLinker reports whether PoCL can link a kernel. There is no trying it,
// because a failure aborts the process, so this looks where PoCL's Clang does: on
// the PATH, on COMPILER_PATH, and in the installation that it is part of.
func poclFindsLinker(platform uintptr) bool {
	if runtime.GOOS != "linux" { // Clang uses other linkers there
		return true
	}
	folders := filepath.SplitList(os.Getenv("PATH") + ":" + os.Getenv("COMPILER_PATH"))
	// Every OpenCL object starts with a pointer to a table in its driver.
	dispatch := *(*uintptr)(unsafe.Pointer(ffi.Pointer(platform)))
	if library, err := filepath.EvalSymlinks(ffi.LibraryAt(dispatch)); err == nil {
		lib := filepath.Dir(library)
		bin := filepath.Join(lib, "..", "bin")
		folders = append(folders, lib, bin)
		entries, _ := os.ReadDir(bin) // it need not exist
		for _, entry := range entries {
			if strings.HasSuffix(entry.Name(), "-linux-gnu-ld") { // named for its target, as by conda
				return true
			}
		}
	}
	for _, folder := range folders {
		if _, err := exec.LookPath(filepath.Join(folder, "ld")); err == nil {
			return true
		}
	}
	return false
}
