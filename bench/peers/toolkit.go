package peers

import (
	"runtime"

	"github.com/lockstep-go/lockstep"
)

// A cudaLibrary is one of the toolkit's, which works in the context of one device.
type cudaLibrary struct {
	*library
	driver  *library
	context uintptr
	session uintptr // the library's handle, if it has one for all its work
}

// loadInContext loads the first of the files that it can, for the device of s.
func loadInContext(s *lockstep.Stream, files ...string) (cudaLibrary, error) {
	l, err := load(files...)
	if err != nil {
		return cudaLibrary{}, err
	}
	driver, err := load("libcuda.so.1")
	return cudaLibrary{library: l, driver: driver, context: s.Device().Handle()}, err
}

// loadCUDALibrary is loadInContext, and calls the two functions that make a handle that works in s.
func loadCUDALibrary(s *lockstep.Stream, create, setStream string, files ...string) (cudaLibrary, error) {
	c, err := loadInContext(s, files...)
	if err != nil {
		return c, err
	}
	var newSession func(*uintptr) int32
	if bind(c.library, &newSession, create); c.err != nil {
		return c, c.err
	}
	if err := c.inContext(func() error { return status(create, newSession(&c.session)) }); err != nil {
		return c, err
	}
	return c, c.callCUDA(setStream, c.session, s.Handle())
}

// inContext calls f on a thread whose context is the device's. A goroutine can move to a
// thread that has none, and unlike CUDA's runtime, cuFFT does not then find one itself.
func (c cudaLibrary) inContext(f func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := c.driver.callCUDA("cuCtxSetCurrent", c.context); err != nil {
		return err
	}
	return f()
}

func (c cudaLibrary) callCUDA(name string, args ...uintptr) error {
	return c.inContext(func() error { return c.library.callCUDA(name, args...) })
}
