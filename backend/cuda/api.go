package cuda

import (
	"runtime"
	"structs"

	"github.com/lockstep-go/lockstep/internal/ffi"
)

// openLibrary opens the driver. The name without a version would also find the
// toolkit's stub, which is only for linking.
func openLibrary() (ffi.Library, error) {
	if runtime.GOOS == "windows" {
		return ffi.Open("nvcuda.dll")
	}
	return ffi.Open("libcuda.so.1")
}

// api holds the functions of the driver that the backend uses.
type api struct {
	init, driverGetVersion, deviceGetCount, deviceGet function
	deviceGetName, deviceGetAttribute, deviceTotalMem function

	primaryCtxRetain, primaryCtxRelease, ctxGetDevice           function
	ctxGetCurrent, ctxSetCurrent, ctxPushCurrent, ctxPopCurrent function

	memAlloc, memFree, memHostAlloc, memFreeHost, pointerGetAttribute function
	memHostRegister, memHostUnregister                                function

	streamCreate, streamDestroy, streamGetCtx, streamWaitEvent function
	memcpyHtoD, memcpyDtoH, memcpyDtoD, memcpy2D               function
	memsetD8, memsetD16, memsetD32                             function

	deviceCanAccessPeer, ctxEnablePeerAccess, memcpyPeer function

	eventCreate, eventDestroy, eventRecord         function
	eventQuery, eventSynchronize, eventElapsedTime function

	linkCreate, linkAddData, linkComplete, linkDestroy function
	moduleLoadData, moduleUnload, moduleGetFunction    function

	funcGetAttribute, funcSetAttribute, launchKernel function

	// The last of these came with CUDA 11.4.
	graphCreate, graphDestroy, graphAddKernel, graphAddMemcpy, graphAddMemset function
	graphSetKernel, graphSetMemcpy, graphSetMemset                            function
	graphLaunch, graphExecDestroy, graphInstantiate                           function

	// This came with CUDA 12.3.
	graphAddEdges function
	// These came with CUDA 12.4, and only native programs need them.
	moduleGetFunctionCount, moduleEnumerateFunctions, funcGetName, funcGetParamInfo function
	// This came with CUDA 12.9.
	logsRegisterCallback function

	gl glAPI

	// assembler opens another library of the driver's, when it is first needed.
	assembler func() (*assembler, error)
}

// bind spells out each _v2 that cuda.h adds by a macro. The plain names exist
// too, and take 32-bit sizes and addresses.
func bind(lib ffi.Library) (*api, error) {
	b := ffi.Binder{Library: lib}
	names := &errorNames{name: b.Required("cuGetErrorName"), text: b.Required("cuGetErrorString")}
	need := func(name string) function { return function{b.Required(name), names} }
	want := func(name string) function { return function{b.Optional(name), names} }
	cu := &api{
		init:               need("cuInit"),
		driverGetVersion:   need("cuDriverGetVersion"),
		deviceGetCount:     need("cuDeviceGetCount"),
		deviceGet:          need("cuDeviceGet"),
		deviceGetName:      need("cuDeviceGetName"),
		deviceGetAttribute: need("cuDeviceGetAttribute"),
		deviceTotalMem:     need("cuDeviceTotalMem_v2"),

		primaryCtxRetain:  need("cuDevicePrimaryCtxRetain"),
		primaryCtxRelease: need("cuDevicePrimaryCtxRelease_v2"),
		ctxGetDevice:      need("cuCtxGetDevice"),
		ctxGetCurrent:     need("cuCtxGetCurrent"),
		ctxSetCurrent:     need("cuCtxSetCurrent"),
		ctxPushCurrent:    need("cuCtxPushCurrent_v2"),
		ctxPopCurrent:     need("cuCtxPopCurrent_v2"),

		memAlloc:            need("cuMemAlloc_v2"),
		memFree:             need("cuMemFree_v2"),
		memHostAlloc:        need("cuMemHostAlloc"),
		memFreeHost:         need("cuMemFreeHost"),
		memHostRegister:     need("cuMemHostRegister_v2"),
		memHostUnregister:   need("cuMemHostUnregister"),
		pointerGetAttribute: need("cuPointerGetAttribute"),

		streamCreate:    need("cuStreamCreate"),
		streamDestroy:   need("cuStreamDestroy_v2"),
		streamGetCtx:    need("cuStreamGetCtx"),
		streamWaitEvent: need("cuStreamWaitEvent"),
		memcpyHtoD:      need("cuMemcpyHtoDAsync_v2"),
		memcpyDtoH:      need("cuMemcpyDtoHAsync_v2"),
		memcpyDtoD:      need("cuMemcpyDtoDAsync_v2"),
		memcpy2D:        need("cuMemcpy2DAsync_v2"),
		memsetD8:        need("cuMemsetD8Async"),
		memsetD16:       need("cuMemsetD16Async"),
		memsetD32:       need("cuMemsetD32Async"),

		deviceCanAccessPeer: need("cuDeviceCanAccessPeer"),
		ctxEnablePeerAccess: need("cuCtxEnablePeerAccess"),
		memcpyPeer:          need("cuMemcpyPeerAsync"),

		eventCreate:      need("cuEventCreate"),
		eventDestroy:     need("cuEventDestroy_v2"),
		eventRecord:      need("cuEventRecord"),
		eventQuery:       need("cuEventQuery"),
		eventSynchronize: need("cuEventSynchronize"),
		eventElapsedTime: need("cuEventElapsedTime"), // its _v2 differs only in the errors, and needs CUDA 12.8

		linkCreate:        need("cuLinkCreate_v2"),
		linkAddData:       need("cuLinkAddData_v2"),
		linkComplete:      need("cuLinkComplete"),
		linkDestroy:       need("cuLinkDestroy"),
		moduleLoadData:    need("cuModuleLoadData"),
		moduleUnload:      need("cuModuleUnload"),
		moduleGetFunction: need("cuModuleGetFunction"),

		funcGetAttribute: need("cuFuncGetAttribute"),
		funcSetAttribute: need("cuFuncSetAttribute"),
		launchKernel:     need("cuLaunchKernel"),

		graphCreate:      want("cuGraphCreate"),
		graphDestroy:     want("cuGraphDestroy"),
		graphAddKernel:   want("cuGraphAddKernelNode"), // its _v2 only adds fields, and needs CUDA 12
		graphAddMemcpy:   want("cuGraphAddMemcpyNode"),
		graphAddMemset:   want("cuGraphAddMemsetNode"),
		graphSetKernel:   want("cuGraphExecKernelNodeSetParams"),
		graphSetMemcpy:   want("cuGraphExecMemcpyNodeSetParams"),
		graphSetMemset:   want("cuGraphExecMemsetNodeSetParams"),
		graphLaunch:      want("cuGraphLaunch"),
		graphExecDestroy: want("cuGraphExecDestroy"),
		graphInstantiate: want("cuGraphInstantiateWithFlags"),
		graphAddEdges:    want("cuGraphAddDependencies_v2"),

		moduleGetFunctionCount:   want("cuModuleGetFunctionCount"),
		moduleEnumerateFunctions: want("cuModuleEnumerateFunctions"),
		funcGetName:              want("cuFuncGetName"),
		funcGetParamInfo:         want("cuFuncGetParamInfo"),
		logsRegisterCallback:     want("cuLogsRegisterCallback"),
	}
	cu.gl = bindGL(lib, names)
	return cu, b.Err()
}

// A function is one of the driver's. Pass pointers as for [ffi.Func.Call].
type function struct {
	ffi.Func
	errors *errorNames
}

// call calls a function that needs no context.
//
//go:uintptrescapes
func (f *function) call(args ...uintptr) error {
	return f.check(status(f.Status(args...)))
}

// The names of properties and options, from cuda.h.
const (
	deviceMaxThreadsPerBlock     = 1
	deviceMaxBlockDimX           = 2 // y and z follow
	deviceMaxGridDimX            = 5 // y and z follow
	deviceMaxPitch               = 11
	deviceMultiprocessorCount    = 16
	deviceCapabilityMajor        = 75
	deviceCapabilityMinor        = 76
	deviceMaxSharedPerBlockOptIn = 97

	pointerDeviceOrdinal = 9
	pointerRangeStart    = 11
	pointerRangeSize     = 12

	funcMaxThreadsPerBlock    = 0
	funcSharedSizeBytes       = 1
	funcLocalSizeBytes        = 3
	funcNumRegisters          = 4
	funcMaxDynamicSharedBytes = 8

	jitMaxRegisters      = 0
	jitInfoLogBuffer     = 3
	jitInfoLogSize       = 4
	jitErrorLogBuffer    = 5
	jitErrorLogSize      = 6
	jitOptimizationLevel = 7
	jitDebugInfo         = 11
	jitLogVerbose        = 12
	jitLineInfo          = 13
)

// Flags and other values, from cuda.h.
const (
	streamNonBlocking = 1
	streamPerThread   = 2
	hostPortable      = 1
	memoryTypeHost    = 1
	memoryTypeDevice  = 2
	jitInputPTX       = 1
	logLevelError     = 0
	portProgrammatic  = 1
	edgeProgrammatic  = 1
)

// A copy2D is a CUDA_MEMCPY2D.
type copy2D struct {
	_             structs.HostLayout
	src, dst      copy2DSide
	width, height int
}

type copy2DSide struct {
	_          structs.HostLayout
	_, _       int // x and y
	memoryType uint32
	_          uintptr // a host pointer
	device     uintptr
	_          uintptr // an array
	pitch      int
}
