package cuda

import (
	"slices"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/gl"
)

const (
	errAlreadyMapped   status = 208
	errNotMapped       status = 211
	errGraphicsContext status = 219
)

// A mockResource is a registered buffer object of a real OpenGL context. Mapping copies
// it to new memory, and unmapping copies that back and frees it. So the address changes,
// and a use outside a mapping is refused.
type mockResource struct {
	context *gl.Context
	buffer  gl.Buffer
	address word // zero unless it is mapped
}

// MockedWithGL returns a backend on the mock whose device of an ordinal drives the
// OpenGL context, or none if that is negative. The driver lacks the given functions.
func MockedWithGL(driving int32, without ...string) backend.Backend {
	m, resources := mock, map[word]*mockResource{}
	get := func(handle word) *mockResource {
		require(resources[handle] != nil, errInvalidHandle)
		m.get(handle)
		require(resources[handle].context.CheckCurrent() == nil, errGraphicsContext)
		return resources[handle]
	}
	each := func(f func(*mockResource)) func(uint32, *word, word) {
		return func(count uint32, handles *word, stream word) {
			if stream != legacyStream {
				m.get(stream)
			}
			for _, handle := range unsafe.Slice(handles, count) {
				f(get(handle))
			}
		}
	}
	changes := map[string]uintptr{"cuGLGetDevices_v2": m.export(func(count *uint32, ids *int32, room, list uint32) {
		require(room > 0 && slices.Contains([]uint32{1, 2, 3}, list), errInvalidValue)
		require(driving >= 0, errGraphicsContext)
		*count, *ids = 1, driving
	}, false)}
	for name, f := range map[string]any{
		"cuGraphicsGLRegisterBuffer": func(handle *word, name, flags uint32) {
			c, err := gl.Current()
			require(err == nil && driving >= 0, errGraphicsContext)
			b, err := c.Buffer(name)
			require(err == nil && flags <= 2, errInvalidValue)
			*handle = m.add(new(mockObject))
			resources[*handle] = &mockResource{context: c, buffer: b}
		},
		"cuGraphicsUnregisterResource": func(handle word) {
			require(get(handle).address == 0, errAlreadyMapped)
			m.destroy(handle)
			delete(resources, handle)
		},
		"cuGraphicsMapResources": each(func(r *mockResource) {
			require(r.address == 0, errAlreadyMapped)
			require(r.buffer.Check() == nil, errInvalidHandle)
			m.alloc(&r.address, r.buffer.Size)
			require(r.buffer.Read(m.get(r.address).bytes) == nil, errInvalidValue)
		}),
		"cuGraphicsResourceGetMappedPointer_v2": func(address *word, size *int, handle word) {
			r := get(handle)
			require(r.address != 0, errNotMapped)
			*address, *size = r.address, r.buffer.Size
		},
		"cuGraphicsUnmapResources": each(func(r *mockResource) {
			require(r.address != 0, errNotMapped)
			require(r.buffer.Write(m.get(r.address).bytes) == nil, errInvalidValue)
			m.free(r.address)
			r.address = 0
		}),
	} {
		changes[name] = m.export(f, true)
	}
	for _, name := range without {
		changes[name] = 0
	}
	return mocked(changes)
}

// MockObjects returns how many objects the mock has.
func MockObjects() int {
	mock.Lock()
	defer mock.Unlock()
	return len(mock.objects)
}

// MockKernels is PTX whose kernels the mock can run.
var MockKernels = kernelsPTX
