package opencl

import (
	"encoding/binary"
	"runtime"
	"slices"
	"unsafe"

	"github.com/lockstep-go/lockstep/internal/ffi"
)

func openLibrary() (ffi.Library, error) {
	switch runtime.GOOS {
	case "windows":
		return ffi.Open("OpenCL.dll")
	case "darwin":
		return ffi.Open("/System/Library/Frameworks/OpenCL.framework/OpenCL")
	default:
		return ffi.Open("libOpenCL.so.1")
	}
}

// api holds the functions of OpenCL 1.2 that the backend uses.
type api struct {
	getPlatformIDs, getPlatformInfo, getDeviceIDs, getDeviceInfo function

	createContext, retainContext, releaseContext, getContextInfo function

	createBuffer, createSubBuffer, retainMemObject, releaseMemObject function
	getMemObjectInfo, enqueueMapBuffer, enqueueUnmapMemObject        function

	createCommandQueue, retainCommandQueue, releaseCommandQueue function
	getCommandQueueInfo, flush, finish                          function
	enqueueWriteBuffer, enqueueReadBuffer, enqueueFillBuffer    function
	enqueueCopyBuffer, enqueueCopyBufferRect                    function
	enqueueMarker, enqueueBarrier                               function

	waitForEvents, getEventInfo, getEventProfilingInfo, releaseEvent function

	createProgramWithSource, createProgramWithBinary, releaseProgram function
	buildProgram, compileProgram, linkProgram                        function
	getProgramInfo, getProgramBuildInfo                              function

	createKernel, releaseKernel, setKernelArg, enqueueNDRangeKernel function
	getKernelInfo, getKernelArgInfo, getKernelWorkGroupInfo         function

	gl glAPI
}

func bind(lib ffi.Library) (*api, error) {
	b := ffi.Binder{Library: lib}
	need := func(name string) function { return function{Func: b.Required(name)} }
	cl := &api{
		getPlatformIDs:  need("clGetPlatformIDs"),
		getPlatformInfo: need("clGetPlatformInfo"),
		getDeviceIDs:    need("clGetDeviceIDs"),
		getDeviceInfo:   need("clGetDeviceInfo"),

		createContext:  need("clCreateContext"),
		retainContext:  need("clRetainContext"),
		releaseContext: need("clReleaseContext"),
		getContextInfo: need("clGetContextInfo"),

		createBuffer:          need("clCreateBuffer"),
		createSubBuffer:       need("clCreateSubBuffer"),
		retainMemObject:       need("clRetainMemObject"),
		releaseMemObject:      need("clReleaseMemObject"),
		getMemObjectInfo:      need("clGetMemObjectInfo"),
		enqueueMapBuffer:      need("clEnqueueMapBuffer"),
		enqueueUnmapMemObject: need("clEnqueueUnmapMemObject"),

		createCommandQueue:    need("clCreateCommandQueue"),
		retainCommandQueue:    need("clRetainCommandQueue"),
		releaseCommandQueue:   need("clReleaseCommandQueue"),
		getCommandQueueInfo:   need("clGetCommandQueueInfo"),
		flush:                 need("clFlush"),
		finish:                need("clFinish"),
		enqueueWriteBuffer:    need("clEnqueueWriteBuffer"),
		enqueueReadBuffer:     need("clEnqueueReadBuffer"),
		enqueueFillBuffer:     need("clEnqueueFillBuffer"),
		enqueueCopyBuffer:     need("clEnqueueCopyBuffer"),
		enqueueCopyBufferRect: need("clEnqueueCopyBufferRect"),
		enqueueMarker:         need("clEnqueueMarkerWithWaitList"),
		enqueueBarrier:        need("clEnqueueBarrierWithWaitList"),

		waitForEvents:         need("clWaitForEvents"),
		getEventInfo:          need("clGetEventInfo"),
		getEventProfilingInfo: need("clGetEventProfilingInfo"),
		releaseEvent:          need("clReleaseEvent"),

		createProgramWithSource: need("clCreateProgramWithSource"),
		createProgramWithBinary: need("clCreateProgramWithBinary"),
		releaseProgram:          need("clReleaseProgram"),
		buildProgram:            need("clBuildProgram"),
		compileProgram:          need("clCompileProgram"),
		linkProgram:             need("clLinkProgram"),
		getProgramInfo:          need("clGetProgramInfo"),
		getProgramBuildInfo:     need("clGetProgramBuildInfo"),

		createKernel:           need("clCreateKernel"),
		releaseKernel:          need("clReleaseKernel"),
		setKernelArg:           need("clSetKernelArg"),
		enqueueNDRangeKernel:   need("clEnqueueNDRangeKernel"),
		getKernelInfo:          need("clGetKernelInfo"),
		getKernelArgInfo:       need("clGetKernelArgInfo"),
		getKernelWorkGroupInfo: need("clGetKernelWorkGroupInfo"),
	}
	cl.gl = bindGL(lib)
	return cl, b.Err()
}

// A function is one of the loader's. Pass pointers as for [ffi.Func.Call].
type function struct {
	ffi.Func
	runsKernels bool // the driver may run queued kernels on the calling thread
}

// withWorkStealing returns cl for a driver whose blocking functions run queued
// kernels on the calling thread, as Intel's for CPUs does.
func (cl *api) withWorkStealing() *api {
	c := *cl
	for _, f := range []*function{&c.waitForEvents, &c.finish, &c.enqueueMapBuffer, &c.releaseCommandQueue, &c.releaseContext} {
		f.runsKernels = true
	}
	return &c
}

// callOnUsualStack is Call with the stack that such a driver assumes.
func (f *function) callOnUsualStack(args []uintptr) (result uintptr) {
	ffi.OnUsualStack(func() { result = f.Call(args...) })
	return result
}

// call calls a function that returns a status.
//
//go:uintptrescapes
func (f *function) call(args ...uintptr) error {
	if f.runsKernels {
		return f.check(status(f.callOnUsualStack(args)))
	}
	return f.check(status(f.Status(args...)))
}

// create calls a function that returns an object, and supplies the last
// argument, which receives the status.
//
//go:uintptrescapes
func (f *function) create(args ...uintptr) (uintptr, error) {
	var code status
	object := f.callWith(uintptr(unsafe.Pointer(&code)), args)
	return object, f.check(code)
}

//go:uintptrescapes
func (f *function) callWith(last uintptr, args []uintptr) uintptr {
	if f.runsKernels {
		return f.callOnUsualStack(append(args, last))
	}
	return f.Call(append(args, last)...)
}

// A query reads an object's properties through a clGet…Info function. After
// the first failure, which it keeps, every property is zero.
type query struct {
	get    *function
	object []uintptr // the arguments before the property's name
	err    error
}

func (f *function) query(object ...uintptr) *query { return &query{get: f, object: object} }

func (q *query) bytes(name uintptr) []byte {
	var size uintptr
	q.read(name, 0, 0, uintptr(unsafe.Pointer(&size)))
	if q.err != nil || size == 0 {
		return nil
	}
	value := make([]byte, size)
	q.read(name, size, uintptr(unsafe.Pointer(&value[0])), 0)
	return value
}

//go:uintptrescapes
func (q *query) read(args ...uintptr) {
	if q.err == nil {
		q.err = q.get.call(slices.Concat(q.object, args)...)
	}
}

func (q *query) text(name uintptr) string { return ffi.Text(q.bytes(name)) }

// number reads a number or handle of up to 64 bits, the host being little-endian.
func (q *query) number(name uintptr) int {
	var value int
	q.read(name, unsafe.Sizeof(value), uintptr(unsafe.Pointer(&value)), 0)
	return value
}

// numbers reads an array of sizes or handles.
func (q *query) numbers(name uintptr) []int {
	var values []int
	for word := range slices.Chunk(q.bytes(name), 8) {
		values = append(values, int(binary.LittleEndian.Uint64(word)))
	}
	return values
}

// shape reads a size for each of three axes.
func (q *query) shape(name uintptr) (shape [3]int) {
	copy(shape[:], q.numbers(name))
	return shape
}

// The names of properties, from cl.h.
const (
	platformVersion = 0x0901
	platformName    = 0x0902

	deviceType              = 0x1000
	deviceVendorID          = 0x1001
	deviceMaxComputeUnits   = 0x1002
	deviceCapabilityMajorNV = 0x4000
	deviceMaxWorkGroupSize  = 0x1004
	deviceMaxWorkItemSizes  = 0x1005
	deviceAddressBits       = 0x100d
	deviceMaxMemAllocSize   = 0x1010
	deviceMaxParameterSize  = 0x1017
	deviceMemBaseAddrAlign  = 0x1019
	deviceSingleFPConfig    = 0x101b
	deviceGlobalMemSize     = 0x101f
	deviceLocalMemSize      = 0x1023
	deviceEndianLittle      = 0x1026
	deviceCompilerAvailable = 0x1028
	deviceName              = 0x102b
	deviceVendor            = 0x102c
	driverVersion           = 0x102d
	deviceProfile           = 0x102e
	deviceVersion           = 0x102f
	deviceExtensions        = 0x1030
	deviceHostUnifiedMemory = 0x1035

	contextDevices  = 0x1081
	contextPlatform = 0x1084

	queueContext    = 0x1090
	queueDevice     = 0x1091
	queueProperties = 0x1093

	memType    = 0x1100
	memSize    = 0x1102
	memContext = 0x1106
	memParent  = 0x1107
	memOffset  = 0x1108

	programDevices     = 0x1163
	programBinarySizes = 0x1165
	programBinaries    = 0x1166
	programKernelNames = 0x1168
	programBuildLog    = 0x1183

	kernelNumArgs              = 0x1191
	kernelArgAddressQualifier  = 0x1196
	kernelArgAccessQualifier   = 0x1197
	kernelArgTypeName          = 0x1198
	kernelArgTypeQualifier     = 0x1199
	kernelArgName              = 0x119a
	kernelWorkGroupSize        = 0x11b0
	kernelCompileWorkGroupSize = 0x11b1
	kernelLocalMemSize         = 0x11b2
	kernelPrivateMemSize       = 0x11b4

	eventCommandExecutionStatus = 0x11d3
	profilingCommandEnd         = 0x1283
)

// Flags and other values, from cl.h.
const (
	deviceTypeCPU = 1 << 1
	deviceTypeGPU = 1 << 2
	deviceTypeAll = 0xffffffff

	fpDenorm         = 1 << 0
	fpInfNaN         = 1 << 1
	fpRoundToNearest = 1 << 2
	fpExactDivide    = 1 << 7

	queueOutOfOrder = 1 << 0
	queueProfiling  = 1 << 1

	memReadWrite           = 1 << 0
	memUseHostPtr          = 1 << 3
	memAllocHostPtr        = 1 << 4
	memCopyHostPtr         = 1 << 5
	memObjectBuffer        = 0x10f0
	bufferCreateTypeRegion = 0x1220
	mapReadWrite           = 1<<0 | 1<<1

	argAddressLocal    = 0x119c
	argAddressConstant = 0x119d
	argAddressPrivate  = 0x119e
	argAccessNone      = 0x11a3
	argTypeConst       = 1 << 0

	nonBlocking = 0
	blocking    = 1
)
