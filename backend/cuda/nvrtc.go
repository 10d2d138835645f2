package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/ffi"
)

// nvrtc is the toolkit's compiler of CUDA C++.
type nvrtc struct {
	version string
	archs   []int32 // the capabilities that it knows, in rising order

	getErrorString, createProgram, compileProgram, destroyProgram ffi.Func
	log, cubin, ptx                                               output
}

// An output is the pair of functions that fetch one result of a compilation.
type output struct{ size, get ffi.Func }

func bindOutput(b *ffi.Binder, name string) output {
	return output{b.Required(name + "Size"), b.Required(name)}
}

// toolkit returns where the CUDA toolkit is installed, if it is.
func toolkit() string {
	return cmp.Or(os.Getenv("CUDA_PATH"), os.Getenv("CUDA_HOME"), "/usr/local/cuda")
}

// nvrtcNames returns where NVRTC may be on a system: in the toolkit, whose headers
// go with it, or else wherever the system finds libraries.
func nvrtcNames(system string) []string {
	root := toolkit()
	if system != "windows" {
		files := []string{"libnvrtc.so.13", "libnvrtc.so.12"}
		return append(existing(files, filepath.Join(root, "lib64"), filepath.Join(root, "lib")), files...)
	}
	// ffi.Open does not search PATH, where a relative entry would load a library
	// from the working directory.
	files := []string{"nvrtc64_130_0.dll", "nvrtc64_120_0.dll"}
	path := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(folder string) bool { return !filepath.IsAbs(folder) })
	return slices.Concat(existing(files, filepath.Join(root, "bin", "x64"), filepath.Join(root, "bin")), files, existing(files, path...))
}

// existing returns the paths of those files that the folders hold.
func existing(files []string, folders ...string) (paths []string) {
	for _, folder := range folders {
		for _, file := range files {
			path := filepath.Join(folder, file)
			if _, err := os.Stat(path); err == nil {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

var loadNVRTC = sync.OnceValues(func() (*nvrtc, error) {
	defer ffi.KeepSignals()()
	lib, err := ffi.Open(nvrtcNames(runtime.GOOS)...)
	if err != nil {
		return nil, err
	}
	b := ffi.Binder{Library: lib}
	n := &nvrtc{
		getErrorString: b.Required("nvrtcGetErrorString"),
		createProgram:  b.Required("nvrtcCreateProgram"),
		compileProgram: b.Required("nvrtcCompileProgram"),
		destroyProgram: b.Required("nvrtcDestroyProgram"),
		log:            bindOutput(&b, "nvrtcGetProgramLog"),
		cubin:          bindOutput(&b, "nvrtcGetCUBIN"),
		ptx:            bindOutput(&b, "nvrtcGetPTX"),
	}
	version, countArchs, getArchs := b.Required("nvrtcVersion"), b.Required("nvrtcGetNumSupportedArchs"), b.Required("nvrtcGetSupportedArchs")
	if err := b.Err(); err != nil {
		return nil, err
	}

	var major, minor, count int32
	err = cmp.Or(
		n.call(version, uintptr(unsafe.Pointer(&major)), uintptr(unsafe.Pointer(&minor))),
		n.call(countArchs, uintptr(unsafe.Pointer(&count))))
	if err != nil {
		return nil, err
	}
	n.version, n.archs = fmt.Sprintf("%d.%d", major, minor), make([]int32, count)
	return n, n.call(getArchs, uintptr(unsafe.Pointer(unsafe.SliceData(n.archs))))
})

//go:uintptrescapes
func (n *nvrtc) call(f ffi.Func, args ...uintptr) error {
	code := f.Status(args...)
	if code == 0 {
		return nil
	}
	return fmt.Errorf("%s: %s", f.Name, ffi.GoString(ffi.Pointer(n.getErrorString.Call(uintptr(code)))))
}

// compileCUDA turns CUDA C++ into a cubin.
func (d *device) compileCUDA(src backend.Source) (cubin []byte, log string, err error) {
	n, err := loadNVRTC()
	if err != nil {
		return nil, "", fmt.Errorf("%w: CUDA C++ needs NVRTC, from the CUDA toolkit 12 or 13; set CUDA_PATH to its folder: %w", backend.ErrUnsupported, err)
	}
	cubin, ptx, log, err := n.compile(src, d.capability)
	if err != nil || len(cubin) > 0 {
		return cubin, log, err
	}
	cubin, more, err := d.assemble(backend.Source{Name: src.Name, Text: ptx})
	return cubin, strings.TrimSpace(log + "\n" + more), err
}

// target returns the option that compiles for a capability. It asks for a cubin
// if it can, because the driver would refuse PTX from a newer toolkit, and else
// for the newest PTX that the device can run.
func (n *nvrtc) target(capability int) (string, error) {
	i, known := slices.BinarySearch(n.archs, int32(capability))
	switch {
	case known:
		return fmt.Sprint("--gpu-architecture=sm_", capability), nil
	case i > 0:
		return fmt.Sprint("--gpu-architecture=compute_", n.archs[i-1]), nil
	default:
		return "", fmt.Errorf("%w: NVRTC %s is too new for compute capability %d.%d", backend.ErrUnsupported, n.version, capability/10, capability%10)
	}
}

// compile returns a cubin, or PTX if the target is a virtual architecture.
func (n *nvrtc) compile(src backend.Source, capability int) (cubin []byte, ptx, log string, err error) {
	options := append(slices.Clone(src.Options), "--include-path="+filepath.Join(toolkit(), "include"))
	if !slices.ContainsFunc(options, func(o string) bool {
		return strings.HasPrefix(o, "-arch") || strings.HasPrefix(o, "--gpu-architecture")
	}) {
		target, err := n.target(capability)
		if err != nil {
			return nil, "", "", err
		}
		options = append(options, target)
	}
	var names, texts []string
	for _, h := range src.Headers {
		names, texts = append(names, h.Name), append(texts, h.Text)
	}

	var program uintptr
	err = n.call(n.createProgram, uintptr(unsafe.Pointer(&program)),
		uintptr(unsafe.Pointer(ffi.CString(src.Text))), uintptr(unsafe.Pointer(ffi.CString(src.Name))),
		uintptr(len(names)), uintptr(unsafe.Pointer(ffi.CStrings(texts))), uintptr(unsafe.Pointer(ffi.CStrings(names))))
	if err != nil {
		return nil, "", "", err
	}
	defer func() { err = errors.Join(err, n.call(n.destroyProgram, uintptr(unsafe.Pointer(&program)))) }()

	err = n.call(n.compileProgram, program, uintptr(len(options)), uintptr(unsafe.Pointer(ffi.CStrings(options))))
	logBytes, logErr := n.fetch(program, n.log)
	log = strings.TrimSpace(ffi.Text(logBytes))
	if err := cmp.Or(err, logErr); err != nil {
		return nil, "", log, err
	}
	if cubin, err = n.fetch(program, n.cubin); err != nil || len(cubin) > 0 {
		return cubin, "", log, err
	}
	ptxBytes, err := n.fetch(program, n.ptx)
	return nil, ffi.Text(ptxBytes), log, err
}

func (n *nvrtc) fetch(program uintptr, o output) ([]byte, error) {
	var size int
	if err := n.call(o.size, program, uintptr(unsafe.Pointer(&size))); err != nil || size == 0 {
		return nil, err
	}
	data := make([]byte, size)
	return data, n.call(o.get, program, uintptr(unsafe.Pointer(&data[0])))
}
