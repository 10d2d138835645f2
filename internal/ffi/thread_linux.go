package ffi

import (
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

const (
	usualStack     = 8 << 20 // under the usual ulimit -s
	maxWorkerStack = 1 << 30 // 1 MiB for each thread of a large group, which is more than a GPU allows
	// workerName is the name of the threads that StartWorkers covers. The handler
	// of divide errors compares it as one word, so it has seven letters.
	workerName = "lstepcl"
)

func libc(name string) Func {
	b := Binder{Library: Symbols(purego.RTLD_DEFAULT)}
	return b.Optional(name)
}

// withStackSize calls f with a pthread_attr_t that asks for a stack size.
func withStackSize(size int, f func(attributes *threadAttributes)) {
	attributes := new(threadAttributes)
	libc("pthread_attr_init").Call(uintptr(unsafe.Pointer(attributes)))
	defer func() { libc("pthread_attr_destroy").Call(uintptr(unsafe.Pointer(attributes))) }()
	libc("pthread_attr_setstacksize").Call(uintptr(unsafe.Pointer(attributes)), uintptr(size))
	f(attributes)
}

// affordableStack returns the largest stack that a thread for each processor can
// have within a quarter of the memory that the process may map. Only the pages
// that are touched take real memory.
var affordableStack = sync.OnceValue(func() int {
	const configuredProcessors = 83 // drivers count those, whatever the affinity mask
	threads := max(int(libc("sysconf").Call(configuredProcessors)), runtime.NumCPU())
	for size := maxWorkerStack; size > ThreadStack(); size /= 2 {
		trial, err := unix.Mmap(-1, 0, 4*threads*size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
		if err == nil && unix.Munmap(trial) == nil {
			return size
		}
	}
	return ThreadStack()
})

var workers struct {
	starting sync.Mutex
	stack    atomic.Int64 // what the C library made of affordableStack
}

// StartWorkers is called before a driver function that may start the threads
// that run kernels. Until done is called, on the same goroutine, new threads get
// large stacks, and those that this one starts are named as workers.
func StartWorkers() (done func()) {
	setDefault := libc("pthread_setattr_default_np")
	if !setDefault.Exists() {
		return func() {}
	}
	set := func(attributes *threadAttributes) { setDefault.Call(uintptr(unsafe.Pointer(attributes))) }
	workers.starting.Lock()
	runtime.LockOSThread()
	ownName, ordinary := new([16]byte), ThreadStack()
	prctl := libc("prctl")
	prctl.Call(unix.PR_GET_NAME, uintptr(unsafe.Pointer(ownName)))
	prctl.Call(unix.PR_SET_NAME, uintptr(unsafe.Pointer(CString(workerName)))) // new threads inherit it
	withStackSize(affordableStack(), set)
	workers.stack.Store(int64(defaultStack()))
	return func() {
		withStackSize(ordinary, set)
		prctl.Call(unix.PR_SET_NAME, uintptr(unsafe.Pointer(ownName)))
		runtime.UnlockOSThread()
		workers.starting.Unlock()
	}
}

// WorkerStack returns the size of the stacks of a driver's n threads. That is
// [ThreadStack] if other code in the process started them before [StartWorkers].
func WorkerStack(n int) int {
	files, _ := filepath.Glob("/proc/self/task/*/comm") // the pattern is valid
	self, _ := os.Readlink("/proc/thread-self")         // which bears the name during StartWorkers
	for _, file := range files {
		name, _ := os.ReadFile(file) // a thread may have ended
		if string(name) == workerName+"\n" && filepath.Base(filepath.Dir(file)) != filepath.Base(self) {
			n--
		}
	}
	if n > 0 {
		return ThreadStack()
	}
	return int(workers.stack.Load())
}

// threadTasks passes functions to the threads that run them.
var threadTasks struct {
	last  atomic.Uintptr
	byKey sync.Map
}

var threadStart = sync.OnceValue(func() uintptr {
	return purego.NewCallback(func(key uintptr) uintptr {
		f, _ := threadTasks.byKey.Load(key)
		f.(func())()
		return 0
	})
})

// OnUsualStack calls f so that the C functions that it calls have at least 8 MiB
// of stack. Go's threads have less if ulimit -s is lower, or is unlimited; f then
// runs on a thread of its own.
func OnUsualStack(f func()) {
	if ThreadStack() >= usualStack {
		f()
		return
	}
	key := threadTasks.last.Add(1)
	threadTasks.byKey.Store(key, f)
	defer threadTasks.byKey.Delete(key)
	withStackSize(2*usualStack, func(attributes *threadAttributes) {
		var thread uintptr
		if libc("pthread_create").Status(uintptr(unsafe.Pointer(&thread)), uintptr(unsafe.Pointer(attributes)), threadStart(), key) != 0 {
			f() // most calls fit anyway
			return
		}
		libc("pthread_join").Call(thread, 0)
	})
}

// LibraryAt returns the file of the library that holds an address, or "".
func LibraryAt(address uintptr) string {
	var info struct { // a Dl_info
		file *byte
		_    [3]uintptr
	}
	libc("dladdr").Call(address, uintptr(unsafe.Pointer(&info)))
	return GoString(info.file)
}
