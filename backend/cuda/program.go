package cuda

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/ffi"
)

// A program is a loaded CUmodule.
type program struct {
	d      *device
	handle uintptr
	module backend.Module // nil for a native program
	cubin  []byte
	// symbols holds the entry points by the names that Kernels lists.
	symbols map[string]string
}

func (*device) Compiler(language backend.Language) string {
	if language != backend.CUDA {
		return ""
	}
	n, err := loadNVRTC()
	if err != nil {
		return ""
	}
	return "NVRTC " + n.version
}

func (d *device) Build(ctx context.Context, src backend.Source) (backend.Program, error) {
	switch {
	case src.Language != backend.PTX && src.Language != backend.CUDA:
		return nil, fmt.Errorf("%w: a CUDA device cannot build %s", backend.ErrUnsupported, src.Language)
	case src.Module == nil && !d.cu.funcGetParamInfo.Exists():
		return nil, fmt.Errorf("%w: native programs need a driver for CUDA 12.4 or later, not %s", backend.ErrUnsupported, d.info.Driver)
	case ctx.Err() != nil:
		return nil, ctx.Err()
	}
	defer ffi.KeepSignals()()
	var p backend.Program
	var err error
	ffi.OnUsualStack(func() { p, err = d.build(src) })
	return p, err
}

func (d *device) build(src backend.Source) (backend.Program, error) {
	// The driver's compiler leaves state in the thread from one call to the next, and
	// a later link crashes on a thread where one began that ended elsewhere.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	p := &program{d: d, module: src.Module}
	var log string
	var err error
	switch {
	case len(src.Binary) > 0:
		p.cubin = bytes.Clone(src.Binary)
	case src.Language == backend.CUDA:
		p.cubin, log, err = d.compileCUDA(src)
	default:
		p.cubin, log, err = d.assemble(src)
	}
	if err == nil {
		err = d.call(&d.cu.moduleLoadData, uintptr(unsafe.Pointer(&p.handle)), uintptr(unsafe.Pointer(&p.cubin[0])))
	}
	if errors.Is(err, backend.ErrUnsupported) {
		return nil, err
	} else if err != nil {
		return nil, &backend.BuildError{Name: src.Name, Log: log, Err: err}
	}
	if log != "" {
		d.logger.Info("driver's build log", "source", src.Name, "log", log)
	}
	if err := p.findSymbols(); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

func (p *program) findSymbols() error {
	p.symbols = map[string]string{}
	if p.module != nil {
		for _, sig := range p.module.Signatures() {
			p.symbols[sig.Symbol] = sig.Symbol
		}
		return nil
	}

	d := p.d
	var count uint32
	if err := d.call(&d.cu.moduleGetFunctionCount, uintptr(unsafe.Pointer(&count)), p.handle); err != nil || count == 0 {
		return err
	}
	functions := make([]uintptr, count)
	if err := d.call(&d.cu.moduleEnumerateFunctions, uintptr(unsafe.Pointer(&functions[0])), uintptr(count), p.handle); err != nil {
		return err
	}
	overloads := map[string][]string{}
	for _, f := range functions {
		var name *byte
		if err := d.call(&d.cu.funcGetName, uintptr(unsafe.Pointer(&name)), f); err != nil {
			return err
		}
		symbol := ffi.GoString(name)
		plain := plainName(symbol)
		overloads[plain] = append(overloads[plain], symbol)
	}
	for plain, symbols := range overloads {
		if len(symbols) == 1 {
			p.symbols[plain] = symbols[0]
			continue
		}
		for _, symbol := range symbols {
			p.symbols[symbol] = symbol
		}
	}
	return nil
}

// plainName returns the source's name for a C++ function outside any
// namespace, such as "scale" for "_Z5scalePff". Other symbols stay as they are.
func plainName(symbol string) string {
	mangled, ok := strings.CutPrefix(symbol, "_Z")
	rest := strings.TrimLeft(mangled, "0123456789")
	length, err := strconv.Atoi(mangled[:len(mangled)-len(rest)])
	if !ok || err != nil || length == 0 || length > len(rest) {
		return symbol
	}
	return rest[:length]
}

func (p *program) Kernels() ([]string, error) { return slices.Sorted(maps.Keys(p.symbols)), nil }

func (p *program) Binary() ([]byte, error) { return bytes.Clone(p.cubin), nil }

func (p *program) Close() error { return p.d.release(&p.d.cu.moduleUnload, p.handle) }
