package opencl

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/ffi"
)

const argInfoOption = "-cl-kernel-arg-info"

// A program is a built cl_program, and the kernels made from it.
type program struct {
	d      *device
	handle uintptr
	module backend.Module // nil for a native program
	params paramTable     // of a native program

	mu      sync.Mutex
	kernels []*kernel
}

func (*device) Compiler(backend.Language) string { return "" }

func (d *device) Build(ctx context.Context, src backend.Source) (backend.Program, error) {
	if src.Language != backend.OpenCLC {
		return nil, fmt.Errorf("%w: an OpenCL device cannot build %s", backend.ErrUnsupported, src.Language)
	}
	if d.noLinker {
		return nil, fmt.Errorf("%w: %s cannot build %s: %s", backend.ErrUnsupported, d.info.Name, src.Name, d.info.Unfit)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	p, err := d.build(src)
	if err != nil {
		return nil, err
	}
	if src.Module == nil && d.poclCPU() {
		ffi.SkipDivideErrors() // OpenCL C gives an unspecified value, and no trap
	}
	return p, nil
}

func (d *device) build(src backend.Source) (p *program, err error) {
	var params paramTable
	if params, src.Binary, err = unpackBinary(src.Binary); err != nil {
		return nil, &backend.BuildError{Name: src.Name, Err: err}
	}
	withCompiler(func() { p, err = d.compile(src) })
	if err != nil || src.Module != nil {
		return p, err
	}
	if params == nil {
		params, err = p.queryParams()
		if err == nil && len(src.Binary) > 0 && !params.complete() {
			// Launches could not be checked. The caller falls back on the source.
			err = &backend.BuildError{Name: src.Name, Err: errors.New("the binary does not describe its kernels' parameters")}
		}
		if err != nil {
			return nil, errors.Join(err, p.Close())
		}
	}
	p.params = params
	return p, nil
}

// withCompiler calls f, which may run the driver's compiler, or a kernel. Drivers
// do that on the calling thread, and assume a stack of the usual size.
func withCompiler(f func()) {
	defer ffi.KeepSignals()()
	ffi.OnUsualStack(f)
}

func (d *device) compile(src backend.Source) (*program, error) {
	options := strings.Join(src.Options, " ")
	if src.Module == nil {
		options += " " + argInfoOption
	}

	var err error
	p := &program{d: d, module: src.Module}
	if len(src.Binary) > 0 {
		p.handle, err = d.programFromBinary(src.Binary)
	} else {
		p.handle, err = d.programFromText(src.Text)
	}
	if err != nil {
		return nil, &backend.BuildError{Name: src.Name, Err: d.judge(err)}
	}

	var log string
	if len(src.Binary) == 0 && len(src.Headers) > 0 {
		log, err = p.compileAndLink(options, src.Headers)
	} else {
		err = d.call(&d.cl.buildProgram, p.handle, 1, uintptr(unsafe.Pointer(&d.id)), uintptr(unsafe.Pointer(ffi.CString(options))), 0, 0)
		log = p.log()
	}
	if err != nil {
		return nil, errors.Join(&backend.BuildError{Name: src.Name, Log: log, Err: err}, p.Close())
	}
	if log != "" && src.Module == nil { // a user can do nothing about generated code
		d.logger.Info("driver's build log", "source", src.Name, "log", log)
	}
	return p, nil
}

func (d *device) programFromText(text string) (uintptr, error) {
	start := ffi.CString(text)
	return d.cl.createProgramWithSource.create(d.context, 1, uintptr(unsafe.Pointer(&start)), 0)
}

func (d *device) programFromBinary(binary []byte) (uintptr, error) {
	start, length := unsafe.SliceData(binary), len(binary)
	return d.cl.createProgramWithBinary.create(d.context, 1, uintptr(unsafe.Pointer(&d.id)),
		uintptr(unsafe.Pointer(&length)), uintptr(unsafe.Pointer(&start)), 0)
}

// compileAndLink builds p in two steps, because clBuildProgram takes no headers. It returns
// the log of both.
func (p *program) compileAndLink(options string, headers []backend.Header) (log string, err error) {
	d := p.d
	var handles []uintptr
	var names []string
	defer func() {
		for _, h := range handles {
			err = errors.Join(err, d.release(&d.cl.releaseProgram, h))
		}
	}()
	for _, header := range headers {
		h, err := d.programFromText(header.Text)
		if err != nil {
			return "", d.judge(err)
		}
		handles, names = append(handles, h), append(names, header.Name)
	}

	err = d.call(&d.cl.compileProgram, p.handle, 1, uintptr(unsafe.Pointer(&d.id)), uintptr(unsafe.Pointer(ffi.CString(options))),
		uintptr(len(handles)), uintptr(unsafe.Pointer(&handles[0])), uintptr(unsafe.Pointer(ffi.CStrings(names))), 0, 0)
	if log = p.log(); err != nil {
		return log, err
	}

	var linkOptions string
	if d.pocl { // PoCL needs the option at the link too, where other drivers may reject it
		linkOptions = argInfoOption
	}
	linked, err := d.cl.linkProgram.create(d.context, 1, uintptr(unsafe.Pointer(&d.id)), uintptr(unsafe.Pointer(ffi.CString(linkOptions))),
		1, uintptr(unsafe.Pointer(&p.handle)), 0, 0)
	if linked != 0 { // even a failed link may give a program, for its log
		handles, p.handle = append(handles, p.handle), linked
		log = strings.TrimSpace(log + "\n" + p.log())
	}
	return log, d.judge(err)
}

// log returns what the compiler wrote, which is nothing if it never started.
func (p *program) log() string {
	return strings.TrimSpace(p.d.cl.getProgramBuildInfo.query(p.handle, p.d.id).text(programBuildLog))
}

func (p *program) Kernels() ([]string, error) {
	q := p.d.cl.getProgramInfo.query(p.handle)
	names := strings.FieldsFunc(q.text(programKernelNames), func(r rune) bool { return r == ';' })
	slices.Sort(names)
	return names, p.d.judge(q.err)
}

func (p *program) Binary() (binary []byte, err error) {
	withCompiler(func() { binary, err = p.driverBinary() }) // PoCL generates its code only now
	if err != nil || p.module != nil {
		return binary, err
	}
	return packBinary(p.params, binary)
}

func (p *program) driverBinary() ([]byte, error) {
	// An adopted context may have more devices, and the query covers them all.
	q := p.d.cl.getProgramInfo.query(p.handle)
	ours, sizes := slices.Index(q.numbers(programDevices), int(p.d.id)), q.numbers(programBinarySizes)
	if q.err != nil {
		return nil, p.d.judge(q.err)
	}
	if ours < 0 || ours >= len(sizes) || sizes[ours] == 0 {
		return nil, fmt.Errorf("%w: the driver gives no binary", backend.ErrUnsupported)
	}
	binaries := make([]*byte, len(sizes))
	for i, size := range sizes {
		binaries[i] = &make([]byte, size+1)[0]
	}
	q.read(programBinaries, uintptr(8*len(binaries)), uintptr(unsafe.Pointer(&binaries[0])), 0)
	return unsafe.Slice(binaries[ours], sizes[ours]), p.d.judge(q.err)
}

func (p *program) Close() error {
	var errs []error
	for _, k := range p.kernels {
		errs = append(errs, p.d.release(&p.d.cl.releaseKernel, k.handle))
		if k.gate != nil {
			k.gate.release()
		}
	}
	return errors.Join(append(errs, p.d.release(&p.d.cl.releaseProgram, p.handle))...)
}
