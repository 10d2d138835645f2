package opencl

import (
	"maps"
	"slices"
	"sync"
	"testing"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/ffi"
	"github.com/lockstep-go/lockstep/internal/gl"
	"github.com/lockstep-go/lockstep/internal/testing/drivertest"
)

// A GLMock adds cl_khr_gl_sharing and cl_APPLE_gl_sharing to the system's first device,
// as their specifications describe them. It works on a real OpenGL context.
//
// It keeps no order that they do not promise. A cl_mem holds the buffer object's bytes
// only while it is acquired, and rubbish otherwise. OpenGL gets them back only when the
// host has seen the release finish.
type GLMock struct {
	Backend backend.Backend
	// Elsewhere has no device drive the context. Incompatible has clCreateContext refuse it.
	Elsewhere, Incompatible bool

	t      *testing.T
	lib    ffi.Library
	device uintptr

	mu       sync.Mutex
	contexts map[uintptr][]uintptr // the properties of those that share
	objects  map[uintptr]*mockGLObject
}

type mockGLObject struct {
	buffer   gl.Buffer
	acquired bool
	returned []byte // after a release, until the host waits
}

const (
	errInvalidValue      status = -30
	errInvalidContext    status = -34
	errInvalidOperation  status = -59
	errInvalidGLObject   status = -60
	errInvalidShareGroup status = -1000
)

// MockShareGroup is the only CGLShareGroupObj that the mock accepts.
const MockShareGroup = 0x5a5a

// NewGLMock returns a mock, and fails the test if that leaves any of its objects behind.
func NewGLMock(t *testing.T) *GLMock {
	m := &GLMock{t: t, device: drivertest.Open(t, system, 0, backend.Options{}).Device.(*device).id}
	m.contexts, m.objects = map[uintptr][]uintptr{}, map[uintptr]*mockGLObject{}
	var err error
	if m.lib, err = openLibrary(); err != nil {
		t.Fatal(err)
	}
	symbols := map[string]uintptr{}
	for name, f := range m.functions() {
		symbols[name] = purego.NewCallback(f)
	}
	m.Backend = newDriver(func() (ffi.Library, error) {
		return func(name string) uintptr {
			if address, ok := symbols[name]; ok {
				return address
			}
			return m.lib(name)
		}, nil
	})
	t.Cleanup(func() {
		if len(m.objects) > 0 {
			t.Errorf("%d shared objects are left", len(m.objects))
		}
	})
	return m
}

//go:uintptrescapes
func (m *GLMock) forward(name string, args ...uintptr) uintptr {
	result, _, _ := purego.SyscallN(m.lib(name), args...)
	return result
}

// parse reads a list of properties, and checks the OpenGL context that it names, if any.
func (m *GLMock) parse(list *uintptr) (pairs []uintptr, shares bool, code status) {
	values := map[uintptr]uintptr{}
	for ; *list != 0; list = (*uintptr)(unsafe.Add(unsafe.Pointer(list), 16)) {
		p := unsafe.Slice(list, 2)
		pairs, values[p[0]] = append(pairs, p[0], p[1]), p[1]
	}
	if delete(values, 0x1084); len(values) == 0 {
		return pairs, false, 0
	}
	want := map[uintptr]uintptr{0x10000000: MockShareGroup}
	if c, err := gl.Current(); err == nil && values[0x10000000] == 0 {
		display := map[backend.GLAPI]uintptr{backend.EGL: 0x2009, backend.GLX: 0x200a, backend.WGL: 0x200b}[c.Handles.API]
		want = map[uintptr]uintptr{0x2008: c.Handles.Context, display: c.Handles.Display}
	}
	if !maps.Equal(values, want) {
		code = errInvalidShareGroup
	}
	return pairs, true, code
}

// answer finishes a query.
func answer[T any](value []T, room uintptr, to *byte, size *uintptr) status {
	n := uintptr(len(value)) * unsafe.Sizeof(value[0])
	if size != nil {
		*size = n
	}
	if to != nil && room < n {
		return errInvalidValue
	}
	if to != nil {
		copy(unsafe.Slice((*T)(unsafe.Pointer(to)), len(value)), value)
	}
	return 0
}

func (m *GLMock) driving() []uintptr {
	if m.Elsewhere {
		return nil
	}
	return []uintptr{m.device}
}

func (m *GLMock) functions() map[string]any {
	getGLContextInfo := purego.NewCallback(func(properties *uintptr, name uint32, room uintptr, to *byte, size *uintptr) status {
		if _, shares, code := m.parse(properties); code != 0 || !shares {
			return errInvalidShareGroup
		}
		if name != 0x2006 && name != 0x2007 {
			return errInvalidValue
		}
		return answer(m.driving(), room, to, size)
	})
	return map[string]any{
		"clGetDeviceInfo": func(id uintptr, name uint32, room uintptr, to *byte, size *uintptr) status {
			if name != deviceExtensions || id != m.device {
				return status(m.forward("clGetDeviceInfo", id, uintptr(name), room, uintptr(unsafe.Pointer(to)), uintptr(unsafe.Pointer(size))))
			}
			own := make([]byte, 1<<16)
			m.forward("clGetDeviceInfo", id, uintptr(name), uintptr(len(own)), uintptr(unsafe.Pointer(&own[0])), 0)
			return answer([]byte(ffi.Text(own)+" cl_khr_gl_sharing cl_APPLE_gl_sharing\x00"), room, to, size)
		},
		"clGetExtensionFunctionAddressForPlatform": func(platform uintptr, name *byte) uintptr {
			if ffi.GoString(name) == "clGetGLContextInfoKHR" {
				return getGLContextInfo
			}
			return m.forward("clGetExtensionFunctionAddressForPlatform", platform, uintptr(unsafe.Pointer(name)))
		},
		"clGetGLContextInfoAPPLE": func(context, _ uintptr, name uint32, room uintptr, to *byte, size *uintptr) status {
			if m.properties(context) == nil || name != 0x10000002 {
				return errInvalidValue
			}
			return answer(m.driving(), room, to, size)
		},
		"clCreateContext": m.createContext,
		"clGetContextInfo": func(context uintptr, name uint32, room uintptr, to *byte, size *uintptr) status {
			if pairs := m.properties(context); pairs != nil && name == 0x1082 {
				return answer(append(slices.Clip(pairs), 0), room, to, size)
			}
			return status(m.forward("clGetContextInfo", context, uintptr(name), room, uintptr(unsafe.Pointer(to)), uintptr(unsafe.Pointer(size))))
		},
		"clCreateFromGLBuffer":      m.createFromBuffer,
		"clEnqueueAcquireGLObjects": m.turn(true),
		"clEnqueueReleaseGLObjects": m.turn(false),
		"clReleaseMemObject":        m.releaseMemObject,
		"clFinish":                  func(queue uintptr) status { return m.waited(m.forward("clFinish", queue)) },
		"clWaitForEvents":           func(n, events uintptr) status { return m.waited(m.forward("clWaitForEvents", n, events)) },
	}
}

func (m *GLMock) properties(context uintptr) []uintptr {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.contexts[context]
}

func (m *GLMock) createContext(properties *uintptr, n uint32, devices *uintptr, callback, data uintptr, code *status) uintptr {
	pairs, shares, refusal := m.parse(properties)
	if shares && m.Incompatible {
		refusal = errInvalidShareGroup
	}
	if *code = refusal; refusal != 0 {
		return 0
	}
	if n == 0 && pairs[0] == 0x10000000 { // the share group implies the devices
		n, devices = 1, &m.device
	}
	context := m.forward("clCreateContext", 0, uintptr(n), uintptr(unsafe.Pointer(devices)), callback, data, uintptr(unsafe.Pointer(code)))
	m.mu.Lock()
	defer m.mu.Unlock()
	if delete(m.contexts, context); shares {
		m.contexts[context] = pairs
	}
	return context
}

func (m *GLMock) createFromBuffer(context, flags uintptr, name uint32, code *status) uintptr {
	c, err := gl.Current()
	if err != nil || m.properties(context) == nil {
		*code = errInvalidContext
		return 0
	}
	b, err := c.Buffer(name)
	switch {
	case flags != 1 && flags != 2 && flags != 4:
		*code = errInvalidValue
		return 0
	case err != nil:
		*code = errInvalidGLObject
		return 0
	}
	mem := m.forward("clCreateBuffer", context, flags, uintptr(b.Size), 0, uintptr(unsafe.Pointer(code)))
	m.mu.Lock()
	defer m.mu.Unlock()
	m.objects[mem] = &mockGLObject{buffer: b}
	return mem
}

// turn returns the function that acquires objects, or the one that releases them.
func (m *GLMock) turn(acquire bool) any {
	return func(queue uintptr, n uint32, mems *uintptr, waits uint32, waitList, event uintptr) status {
		m.mu.Lock()
		defer m.mu.Unlock()
		if n != 1 || waits != 0 || waitList != 0 || event != 0 {
			return errInvalidValue
		}
		o := m.objects[*mems]
		switch {
		case o == nil:
			return errInvalidGLObject
		case o.acquired == acquire || o.returned != nil:
			return errInvalidOperation
		}
		data := make([]byte, o.buffer.Size)
		transfer := func(name string, data []byte) status {
			return status(m.forward(name, queue, *mems, blocking, 0, uintptr(len(data)), uintptr(unsafe.Pointer(&data[0])), 0, 0, 0))
		}
		if o.acquired = acquire; acquire {
			if err := o.buffer.Read(data); err != nil {
				return errInvalidGLObject
			}
			return transfer("clEnqueueWriteBuffer", data)
		}
		if code := transfer("clEnqueueReadBuffer", data); code != 0 {
			return code
		}
		o.returned = data
		return transfer("clEnqueueWriteBuffer", slices.Repeat([]byte{0xee}, len(data)))
	}
}

// waited gives OpenGL the released objects. A wait that follows a release is on the context's thread.
func (m *GLMock) waited(code uintptr) status {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, o := range m.objects {
		if o.returned != nil {
			if err := o.buffer.Write(o.returned); err != nil {
				m.t.Error(err)
			}
			o.returned = nil
		}
	}
	return status(code)
}

func (m *GLMock) releaseMemObject(mem uintptr) status {
	m.mu.Lock()
	defer m.mu.Unlock()
	if o := m.objects[mem]; o != nil && (o.acquired || o.returned != nil) {
		m.t.Error("a shared object is freed before it is back with OpenGL")
	}
	delete(m.objects, mem)
	return status(m.forward("clReleaseMemObject", mem))
}
