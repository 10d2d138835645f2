package opencl

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/ffi"
)

// An argInfo is what clGetKernelArgInfo says of a parameter, or zero if the
// driver does not tell. Its JSON form is stored in exported programs.
type argInfo struct {
	Name   string `json:"name"`
	Type   string `json:"type"`
	Space  int    `json:"space"`
	Access int    `json:"access"`
	Const  bool   `json:"const"`
}

// A paramTable holds the parameters of a native program's kernels, by name.
type paramTable map[string][]argInfo

// OpenCL describes parameters only for a program that was built from source, so
// the binary of a native program carries them. It is binaryHeader, a paramTable
// as one line of JSON, and the driver's own binary.
const binaryHeader = "lockstep opencl 1\n"

func packBinary(params paramTable, binary []byte) ([]byte, error) {
	line, err := json.Marshal(params)
	return slices.Concat([]byte(binaryHeader), line, []byte("\n"), binary), err
}

// unpackBinary undoes packBinary. A bare binary of the driver's has no table.
func unpackBinary(data []byte) (params paramTable, binary []byte, err error) {
	rest, ok := bytes.CutPrefix(data, []byte(binaryHeader))
	if !ok {
		return nil, data, nil
	}
	line, binary, _ := bytes.Cut(rest, []byte("\n"))
	if err := json.Unmarshal(line, &params); err != nil || len(binary) == 0 {
		return nil, nil, errors.New("the binary is damaged")
	}
	return params, binary, nil
}

// complete reports whether the driver has described every parameter.
func (t paramTable) complete() bool {
	for _, args := range t {
		if slices.Contains(args, argInfo{}) {
			return false
		}
	}
	return true
}

// queryParams asks the driver for the parameters of all kernels.
func (p *program) queryParams() (paramTable, error) {
	names, err := p.Kernels()
	if err != nil {
		return nil, err
	}
	d, table := p.d, paramTable{}
	for _, name := range names {
		handle, err := d.cl.createKernel.create(p.handle, uintptr(unsafe.Pointer(ffi.CString(name))))
		if err != nil {
			continue // Kernel reports it, and the other kernels still run
		}
		table[name], err = d.queryArgs(handle)
		if err := errors.Join(d.judge(err), d.release(&d.cl.releaseKernel, handle)); err != nil {
			return nil, err
		}
	}
	return table, nil
}

func (d *device) queryArgs(kernel uintptr) ([]argInfo, error) {
	count := d.cl.getKernelInfo.query(kernel)
	args := make([]argInfo, count.number(kernelNumArgs))
	for i := range args {
		q := d.cl.getKernelArgInfo.query(kernel, uintptr(i))
		arg := argInfo{
			Name: q.text(kernelArgName), Type: q.text(kernelArgTypeName),
			Space: q.number(kernelArgAddressQualifier), Access: q.number(kernelArgAccessQualifier),
			Const: q.number(kernelArgTypeQualifier)&argTypeConst != 0,
		}
		if q.err == nil {
			args[i] = arg
		} else if !errors.Is(q.err, errKernelArgInfoNotAvailable) {
			return nil, q.err
		}
	}
	return args, count.err
}

// nativeParams describes a kernel's parameters, or refuses one that cannot be passed.
func nativeParams(args []argInfo) ([]backend.NativeParam, error) {
	params := make([]backend.NativeParam, len(args))
	for i, arg := range args {
		switch {
		case arg == argInfo{}:
			continue
		case arg.Access != argAccessNone || arg.Type == "sampler_t":
			return nil, fmt.Errorf("%w: parameter %s has type %s, and only buffers, values and local memory can be passed",
				backend.ErrUnsupported, arg.Name, arg.Type)
		}
		layout, size := numberType(strings.TrimRight(arg.Type, "* "))
		param := backend.NativeParam{Name: arg.Name, Type: arg.Type, Layout: layout}
		switch arg.Space {
		case argAddressPrivate:
			param.Kind, param.Size = backend.ValueParam, size
		case argAddressLocal:
			param.Kind = backend.LocalParam
		default:
			param.Kind, param.ReadOnly = backend.BufferParam, arg.Const || arg.Space == argAddressConstant
		}
		params[i] = param
	}
	return params, nil
}

var scalars = map[string]struct {
	layout string
	size   int
}{
	"char": {"int8", 1}, "uchar": {"uint8", 1},
	"short": {"int16", 2}, "ushort": {"uint16", 2},
	"int": {"int32", 4}, "uint": {"uint32", 4},
	"long": {"int64", 8}, "ulong": {"uint64", 8},
	"half": {"", 2}, "float": {"float32", 4}, "double": {"float64", 8},
}

// numberType returns the Go name of a built-in scalar type, and the size of a
// scalar or vector type. It knows nothing of other types.
func numberType(name string) (layout string, size int) {
	element := strings.TrimRight(name, "0123456789")
	scalar := scalars[element]
	switch lanes, _ := strconv.Atoi(name[len(element):]); {
	case element == name:
		return scalar.layout, scalar.size
	case lanes == 3:
		return "", 4 * scalar.size
	case lanes == 2 || lanes == 4 || lanes == 8 || lanes == 16:
		return "", lanes * scalar.size
	default: // a name of the user's, such as int32
		return "", 0
	}
}
