package cuda

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/ffi"
	"github.com/lockstep-go/lockstep/internal/testing/drivertest"
)

// The mock is a CUDA driver with two devices, behind real C function pointers.
// It does its work at once, in host memory, and runs Go twins of the kernels in
// testdata. Like the real one, it keeps a stack of contexts for each thread and
// refuses an object outside its own context. It also refuses a linker on another
// thread, where the real one may crash.
var mock = &mockDriver{stacks: map[int][]uintptr{}, objects: map[uintptr]*mockObject{}}

const (
	mockMemory    = 6 << 30
	mockShared    = 100 << 10
	mockCubin     = "mock cubin\n"
	mockContext   = 0x100 // of device 0; that of device 1 follows
	mockOwnOffset = 2     // from a primary context to one of the caller's

	errInvalidImage   status = 200
	errInvalidPTX     status = 218
	errPTXVersion     status = 222
	errIllegalAddress status = 700
)

type mockDriver struct {
	sync.Mutex
	stacks      map[int][]uintptr // by thread
	objects     map[uintptr]*mockObject
	last        uintptr
	used        int
	retains     int
	connections int // to peers
	sticky      status
	log         uintptr // the callback
}

// A mockObject is whatever a handle names. Each kind uses some of the fields.
type mockObject struct {
	context uintptr
	bytes   []byte    // memory, or a linker's cubin
	at      time.Time // an event
	log     []byte    // a linker, as is the next
	thread  int
	entries []uintptr  // a module
	nodes   []mockNode // a graph, as is the next
	edges   []byte     // to each node from the last: '-' ordinary, '~' programmatic, ' ' none
	name    *byte      // a function, as are the rest
	sizes   []int
	shared  int
}

type word = uintptr

func (m *mockDriver) current() uintptr {
	if stack := m.stacks[syscall.Gettid()]; len(stack) > 0 {
		return stack[len(stack)-1]
	}
	return 0
}

func (m *mockDriver) add(o *mockObject) uintptr {
	m.last += 16
	o.context, m.objects[m.last] = m.current(), o
	return m.last
}

// get ends the call, by a panic that its wrapper turns into the status, unless
// the handle names an object of the current context.
func (m *mockDriver) get(handle uintptr) *mockObject {
	o := m.objects[handle]
	require(o != nil, errInvalidValue)
	require(o.context == m.current(), errInvalidContext)
	require(o.thread == 0 || o.thread == syscall.Gettid(), errInvalidHandle)
	return o
}

func require(ok bool, otherwise status) {
	if !ok {
		panic(otherwise)
	}
}

func (m *mockDriver) destroy(handle word) {
	for _, entry := range m.get(handle).entries {
		delete(m.objects, entry)
	}
	delete(m.objects, handle)
}

// block returns the allocation that holds an address.
func (m *mockDriver) block(address uintptr) (start uintptr, o *mockObject) {
	for start, o := range m.objects {
		if start <= address && address < start+uintptr(len(o.bytes)) && o.log == nil {
			return start, o
		}
	}
	panic(errInvalidValue)
}

// memory returns allocated bytes for work on a stream. Go's own are refused.
func (m *mockDriver) memory(stream, address uintptr, size int) []byte {
	m.get(stream)
	start, o := m.block(address)
	require(int(address-start)+size <= len(o.bytes), errInvalidValue)
	return o.bytes[address-start:][:size]
}

func (m *mockDriver) alloc(address *word, size int) {
	require(m.used+size <= mockMemory, errOutOfMemory)
	bytes, err := syscall.Mmap(-1, 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE|syscall.MAP_NORESERVE)
	require(err == nil, errOutOfMemory)
	m.used += size
	*address = uintptr(unsafe.Pointer(&bytes[0]))
	m.objects[*address] = &mockObject{context: m.current(), bytes: bytes}
}

func (m *mockDriver) free(address word) {
	bytes := m.get(address).bytes
	m.used -= len(bytes)
	m.destroy(address)
	require(syscall.Munmap(bytes) == nil, errInvalidValue)
}

func (m *mockDriver) register(start *byte, size int) {
	address := uintptr(unsafe.Pointer(start))
	require(m.objects[address] == nil, errInvalidValue)
	m.objects[address] = &mockObject{context: m.current(), bytes: unsafe.Slice(start, size)}
}

func (m *mockDriver) memset(width int) func(address word, value uint32, count int, stream word) {
	return func(address word, value uint32, count int, stream word) {
		require(address%word(width) == 0, errInvalidValue)
		for element := range slices.Chunk(m.memory(stream, address, count*width), width) {
			copy(element, drivertest.Words(value))
		}
	}
}

func (m *mockDriver) memcpy(dst, src word, size int, stream word) {
	copy(m.memory(stream, dst, size), m.memory(stream, src, size))
}

var (
	ptxMistake = regexp.MustCompile(`nonsense\d*|99\.9`)
	ptxEntry   = regexp.MustCompile(`\.entry (\w+)\((.*)\)`)
	ptxParam   = regexp.MustCompile(`\.u(\d+)`)
)

func (m *mockDriver) linkAddData(state word, _ int32, text *byte, size int) {
	o, ptx := m.get(state), unsafe.Slice(text, size)
	require(ptx[size-1] == 0, errInvalidPTX)
	mistakes := ptxMistake.FindAllString(string(ptx), -1)
	for i, mistake := range mistakes {
		mistakes[i] = fmt.Sprintf("ptxas error: mistake %d of this source is %s\n", i, mistake)
	}
	copy(o.log[:len(o.log)-1], strings.Join(mistakes, ""))
	require(!strings.Contains(ffi.Text(o.log), "99.9"), errPTXVersion)
	require(len(mistakes) == 0, errInvalidPTX)
	o.bytes = append([]byte(mockCubin), ptx...)
}

func (m *mockDriver) moduleLoadData(handle *word, image *byte) {
	require(string(unsafe.Slice(image, len(mockCubin))) == mockCubin, errInvalidImage)
	module := new(mockObject)
	for _, entry := range ptxEntry.FindAllStringSubmatch(ffi.GoString(image), -1) {
		f := &mockObject{name: ffi.CString(entry[1]), shared: plainShared}
		for _, param := range ptxParam.FindAllStringSubmatch(entry[2], -1) {
			bits, _ := strconv.Atoi(param[1])
			f.sizes = append(f.sizes, bits/8)
		}
		module.entries = append(module.entries, m.add(f))
	}
	*handle = m.add(module)
}

func (m *mockDriver) launch(function word, gx, gy, gz, bx, by, bz, shared uint32, stream word, params *[2]unsafe.Pointer) {
	f, group := m.get(function), int(bx*by*bz)
	if group > 1024 || gy > 65535 || gz > 65535 || int(shared) > f.shared {
		text := fmt.Sprint("the launch is too large, in groups of ", group)
		purego.SyscallN(m.log, 0, logLevelError, uintptr(unsafe.Pointer(ffi.CString(text))), uintptr(len(text)))
		panic(errInvalidValue)
	}
	address, threads := *(*word)(params[0]), int(gx*gy*gz)*group
	if address == 0 {
		m.sticky = errIllegalAddress // it shows at a later call
		return
	}
	x := unsafe.Slice((*uint32)(unsafe.Pointer(&m.memory(stream, address, 4*threads)[0])), threads)
	n := func() uint32 { return *(*uint32)(params[1]) }
	switch ffi.GoString(f.name) {
	case "add":
		for i := range x {
			x[i] += n()
		}
	case "number":
		for i := range x {
			x[i] = uint32(i + 1)
		}
	case "reverse":
		require(4*(n()+bx) <= shared, errIllegalAddress)
		for part := range slices.Chunk(x, group) {
			slices.Reverse(part)
		}
	case "spin":
		for range n() {
			x[0] = x[0]*1664525 + 1013904223
		}
	}
}

var mockAttributes = map[int32]int32{1: 1024, 2: 1024, 3: 1024, 4: 64, 5: 1<<31 - 1, 6: 65535, 7: 65535, 11: 1<<31 - 1, 16: 4, 75: 8, 76: 6, 97: mockShared}

// anywhere returns the functions that need no context.
func (m *mockDriver) anywhere() map[string]any {
	name, text := ffi.CString("CUDA_ERROR_MOCK"), ffi.CString("the mock's description")
	pop := func() (top word) {
		top = m.current()
		stack := m.stacks[syscall.Gettid()]
		m.stacks[syscall.Gettid()] = stack[:max(len(stack)-1, 0)]
		return top
	}
	push := func(context word) {
		require(context-mockContext < 2*mockOwnOffset, errInvalidContext)
		m.stacks[syscall.Gettid()] = append(m.stacks[syscall.Gettid()], context)
	}
	return map[string]any{
		"cuGetErrorName":         func(_ int32, p **byte) { *p = name },
		"cuGetErrorString":       func(_ int32, p **byte) { *p = text },
		"cuInit":                 func() {},
		"cuDriverGetVersion":     func(p *int32) { *p = 12090 },
		"cuLogsRegisterCallback": func(callback word) { m.log = callback },
		"cuDeviceGetCount":       func(p *int32) { *p = 2 },
		"cuDeviceGet":            func(p *int32, ordinal int32) { *p = ordinal },
		"cuDeviceCanAccessPeer":  func(p *int32, id, peer int32) { *p = id ^ peer },
		"cuDeviceTotalMem_v2":    func(p *int) { *p = mockMemory },
		"cuDeviceGetAttribute":   func(p *int32, name int32) { *p = mockAttributes[name] },
		"cuDeviceGetName": func(p *byte, size, id int32) {
			copy(unsafe.Slice(p, size), fmt.Sprint(drivertest.MockPrefix, id, "\x00"))
		},
		"cuDevicePrimaryCtxRetain":     func(p *word, id int32) { *p = mockContext + word(id); m.retains++ },
		"cuDevicePrimaryCtxRelease_v2": func() { m.retains-- },
		"cuCtxGetCurrent":              func(p *word) { *p = m.current() },
		"cuCtxSetCurrent":              func(context word) { pop(); push(context) },
		"cuCtxPushCurrent_v2":          push,
		"cuCtxPopCurrent_v2":           func(p *word) { *p = pop() },
	}
}

// inContext returns the functions that need a context, and one that is alive.
func (m *mockDriver) inContext() map[string]any {
	create := func(p *word) { *p = m.add(new(mockObject)) }
	return map[string]any{
		"cuCtxGetDevice": func(p *int32) { *p = int32(m.current() % 2) },

		"cuMemAlloc_v2":        m.alloc,
		"cuMemHostAlloc":       m.alloc,
		"cuMemFree_v2":         m.free,
		"cuMemFreeHost":        m.free,
		"cuMemHostRegister_v2": m.register,
		"cuMemHostUnregister":  m.destroy,
		"cuPointerGetAttribute": func(p *word, name int32, address word) {
			start, o := m.block(address)
			*p = map[int32]word{9: o.context % 2, 11: start, 12: word(len(o.bytes))}[name]
		},

		"cuStreamCreate":       create,
		"cuStreamDestroy_v2":   m.destroy,
		"cuStreamGetCtx":       func(stream word, p *word) { *p = m.objects[stream].context },
		"cuStreamWaitEvent":    func(stream, event word) { m.get(stream); require(m.objects[event] != nil, errInvalidHandle) },
		"cuMemcpyHtoDAsync_v2": m.memcpy,
		"cuMemcpyDtoHAsync_v2": m.memcpy,
		"cuMemcpyDtoDAsync_v2": m.memcpy,
		"cuMemcpy2DAsync_v2": func(c *[16]word, stream word) {
			require(c[2] == 2 && c[9] == 2 && max(c[6], c[13]) < 1<<31, errInvalidValue)
			for row := range c[15] {
				m.memcpy(c[11]+row*c[13], c[4]+row*c[6], int(c[14]), stream)
			}
		},
		"cuCtxEnablePeerAccess": func(peer word) { require(peer != m.current(), errInvalidValue); m.connections++ },
		"cuMemcpyPeerAsync": func(dst, dstContext, src, srcContext word, size int, stream word) {
			_, to := m.block(dst)
			_, from := m.block(src)
			require(to.context == dstContext && from.context == srcContext, errInvalidContext)
			m.memcpy(dst, src, size, stream)
		},
		"cuMemsetD8Async":  m.memset(1),
		"cuMemsetD16Async": m.memset(2),
		"cuMemsetD32Async": m.memset(4),

		"cuEventCreate":      create,
		"cuEventDestroy_v2":  m.destroy,
		"cuEventRecord":      func(event, stream word) { m.get(stream); m.get(event).at = time.Now() },
		"cuEventQuery":       func(event word) { m.get(event) },
		"cuEventSynchronize": func(event word) { m.get(event) },
		"cuEventElapsedTime": func(p *float32, start, end word) { *p = float32(m.get(end).at.Sub(m.get(start).at)) / 1e6 },

		"cuLinkCreate_v2": func(n uint32, names *uint32, values *word, p *word) {
			option := func(name uint32) word { return unsafe.Slice(values, n)[slices.Index(unsafe.Slice(names, n), name)] }
			*p = m.add(&mockObject{thread: syscall.Gettid(), log: unsafe.Slice(ffi.Pointer(option(5)), option(6))})
		},
		"cuLinkAddData_v2":           m.linkAddData,
		"cuLinkComplete":             func(state word, p **byte, size *int) { *p, *size = &m.get(state).bytes[0], len(m.get(state).bytes) },
		"cuLinkDestroy":              m.destroy,
		"cuModuleLoadData":           m.moduleLoadData,
		"cuModuleUnload":             m.destroy,
		"cuModuleGetFunctionCount":   func(p *uint32, module word) { *p = uint32(len(m.get(module).entries)) },
		"cuModuleEnumerateFunctions": func(p *word, n uint32, module word) { copy(unsafe.Slice(p, n), m.get(module).entries) },
		"cuModuleGetFunction": func(p *word, module word, name *byte) {
			entries := m.get(module).entries
			*p = entries[slices.IndexFunc(entries, func(f word) bool { return ffi.GoString(m.get(f).name) == ffi.GoString(name) })]
		},

		"cuFuncGetName":      func(p **byte, f word) { *p = m.get(f).name },
		"cuFuncGetAttribute": func(p *int32, name int32) { *p = map[int32]int32{0: 1024}[name] },
		"cuFuncSetAttribute": func(f word, name, value int32) {
			require(name == 8 && value <= mockShared, errInvalidValue)
			m.get(f).shared = int(value)
		},
		"cuFuncGetParamInfo": func(f word, index int, _, size *int) {
			require(index < len(m.get(f).sizes), errInvalidValue)
			*size = m.get(f).sizes[index]
		},
		"cuLaunchKernel": m.launch,
	}
}

// export returns a C function that calls f under the lock, and returns the
// status that f panics with.
func (m *mockDriver) export(f any, needsContext bool) uintptr {
	body := reflect.ValueOf(f)
	signature := reflect.FuncOf(slices.Collect(body.Type().Ins()), []reflect.Type{reflect.TypeFor[status]()}, false)
	return purego.NewCallback(reflect.MakeFunc(signature, func(args []reflect.Value) (results []reflect.Value) {
		m.Lock()
		defer m.Unlock()
		defer func() {
			var code status
			if failure := recover(); failure != nil {
				code = failure.(status)
			}
			results = []reflect.Value{reflect.ValueOf(code)}
		}()
		if needsContext {
			require(m.current() != 0, errInvalidContext)
			require(m.sticky == 0, m.sticky)
		}
		return body.Call(args)
	}).Interface())
}

var mockSymbols = sync.OnceValue(func() map[string]uintptr {
	symbols := map[string]uintptr{}
	for name, f := range mock.anywhere() {
		symbols[name] = mock.export(f, false)
	}
	for name, f := range assemblerFunctions() {
		symbols[name] = mock.export(f, false)
	}
	inContext := mock.inContext()
	maps.Copy(inContext, mock.graphFunctions())
	for name, f := range inContext {
		symbols[name] = mock.export(f, true)
	}
	return symbols
})

// mocked returns a backend on the mock, with some symbols replaced.
func mocked(changes map[string]uintptr) backend.Backend {
	symbols := maps.Clone(mockSymbols())
	maps.Copy(symbols, changes)
	open := func() (ffi.Library, error) { return func(name string) uintptr { return symbols[name] }, nil }
	return newDriver(open, open)
}
