package opencl

import (
	"fmt"

	"github.com/lockstep-go/lockstep/backend"
)

// A status is the result of an OpenCL function.
type status int32

// The statuses that the backend tells apart.
const (
	errCompilerNotAvailable       status = -3
	errMemObjectAllocationFailure status = -4
	errOutOfResources             status = -5
	errOutOfHostMemory            status = -6
	errProfilingInfoNotAvailable  status = -7
	errMemCopyOverlap             status = -8
	errBuildProgramFailure        status = -11
	errLinkerNotAvailable         status = -16
	errKernelArgInfoNotAvailable  status = -19
	errInvalidCommandQueue        status = -36
	errInvalidBufferSize          status = -61
	errPlatformNotFound           status = -1001
	errIllegalAccess              status = -9999 // NVIDIA's, and in no header
)

func (f *function) check(code status) error {
	if code == 0 {
		return nil
	}
	return fmt.Errorf("%s: %w", f.Name, code)
}

func (s status) Error() string {
	text := fmt.Sprintf("OpenCL error %d", int32(s))
	if name, ok := statusNames[s]; ok {
		text = fmt.Sprintf("%s (%d)", name, int32(s))
	}
	if kind := s.Unwrap(); kind != nil {
		return kind.Error() + ": " + text
	}
	return text
}

// Unwrap returns the kind of error that s is, if it is one of package backend's.
func (s status) Unwrap() error {
	switch s {
	case errMemObjectAllocationFailure, errOutOfHostMemory, errInvalidBufferSize:
		return backend.ErrOutOfMemory
	case errInvalidCommandQueue, errIllegalAccess: // our queues become invalid only when a kernel ends the context
		return backend.ErrDeviceLost
	case errCompilerNotAvailable, errLinkerNotAvailable, errProfilingInfoNotAvailable:
		return backend.ErrUnsupported
	default:
		return nil
	}
}

var statusNames = map[status]string{
	-1:    "CL_DEVICE_NOT_FOUND",
	-2:    "CL_DEVICE_NOT_AVAILABLE",
	-3:    "CL_COMPILER_NOT_AVAILABLE",
	-4:    "CL_MEM_OBJECT_ALLOCATION_FAILURE",
	-5:    "CL_OUT_OF_RESOURCES",
	-6:    "CL_OUT_OF_HOST_MEMORY",
	-7:    "CL_PROFILING_INFO_NOT_AVAILABLE",
	-8:    "CL_MEM_COPY_OVERLAP",
	-11:   "CL_BUILD_PROGRAM_FAILURE",
	-12:   "CL_MAP_FAILURE",
	-13:   "CL_MISALIGNED_SUB_BUFFER_OFFSET",
	-14:   "CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST",
	-15:   "CL_COMPILE_PROGRAM_FAILURE",
	-16:   "CL_LINKER_NOT_AVAILABLE",
	-17:   "CL_LINK_PROGRAM_FAILURE",
	-19:   "CL_KERNEL_ARG_INFO_NOT_AVAILABLE",
	-30:   "CL_INVALID_VALUE",
	-31:   "CL_INVALID_DEVICE_TYPE",
	-32:   "CL_INVALID_PLATFORM",
	-33:   "CL_INVALID_DEVICE",
	-34:   "CL_INVALID_CONTEXT",
	-35:   "CL_INVALID_QUEUE_PROPERTIES",
	-36:   "CL_INVALID_COMMAND_QUEUE",
	-37:   "CL_INVALID_HOST_PTR",
	-38:   "CL_INVALID_MEM_OBJECT",
	-42:   "CL_INVALID_BINARY",
	-43:   "CL_INVALID_BUILD_OPTIONS",
	-44:   "CL_INVALID_PROGRAM",
	-45:   "CL_INVALID_PROGRAM_EXECUTABLE",
	-46:   "CL_INVALID_KERNEL_NAME",
	-47:   "CL_INVALID_KERNEL_DEFINITION",
	-48:   "CL_INVALID_KERNEL",
	-49:   "CL_INVALID_ARG_INDEX",
	-50:   "CL_INVALID_ARG_VALUE",
	-51:   "CL_INVALID_ARG_SIZE",
	-52:   "CL_INVALID_KERNEL_ARGS",
	-53:   "CL_INVALID_WORK_DIMENSION",
	-54:   "CL_INVALID_WORK_GROUP_SIZE",
	-55:   "CL_INVALID_WORK_ITEM_SIZE",
	-56:   "CL_INVALID_GLOBAL_OFFSET",
	-57:   "CL_INVALID_EVENT_WAIT_LIST",
	-58:   "CL_INVALID_EVENT",
	-59:   "CL_INVALID_OPERATION",
	-60:   "CL_INVALID_GL_OBJECT",
	-61:   "CL_INVALID_BUFFER_SIZE",
	-63:   "CL_INVALID_GLOBAL_WORK_SIZE",
	-64:   "CL_INVALID_PROPERTY",
	-66:   "CL_INVALID_COMPILER_OPTIONS",
	-67:   "CL_INVALID_LINKER_OPTIONS",
	-1000: "CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR",
	-1001: "CL_PLATFORM_NOT_FOUND_KHR",
}
