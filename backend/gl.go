package backend

// The interfaces in this file are optional too. They share memory with OpenGL, and
// package opengl copies where they are missing. It calls them on a thread where the
// OpenGL context is current, but closing a device closes its GLBuffers on any thread.

// A GLContext names an OpenGL context to a driver. The zero value is none.
type GLContext struct {
	API GLAPI
	// Context is an EGLContext, a GLXContext, an HGLRC or a CGLContextObj.
	Context uintptr
	// Display is its EGLDisplay, its X Display, its HDC or its CGLShareGroupObj.
	Display uintptr
}

// A GLAPI is a window system's interface to OpenGL.
type GLAPI string

// The interfaces.
const (
	EGL GLAPI = "EGL"
	GLX GLAPI = "GLX"
	WGL GLAPI = "WGL"
	CGL GLAPI = "CGL"
)

// A GLLocator is a [Backend] that can tell where an OpenGL context runs.
type GLLocator interface {
	// DrivesGL reports whether the device at an index into Devices renders for c.
	DrivesGL(index int, c GLContext) bool
}

// A GLSharer is a [Device] that can work in the memory of OpenGL's buffer objects.
type GLSharer interface {
	// ShareGL registers a buffer object of c, which has size bytes. After an error,
	// which says why the device cannot share it, the object is copied instead.
	ShareGL(c GLContext, name uint32, size int) (GLBuffer, error)
}

// A GLBuffer is a buffer object that OpenGL and a device use in turns. Its methods
// are called one at a time.
type GLBuffer interface {
	// Acquire queues the start of the device's turn, and returns the memory for the
	// work after it. That Buffer may be closed at any time after Release or Close.
	Acquire(Stream) (Buffer, error)
	// Release queues the end of the device's turn.
	Release(Stream) error
	// Ordered reports whether the driver itself puts Acquire after OpenGL's earlier
	// commands, and its later ones after Release. Otherwise the host waits for each.
	Ordered() bool
	// Close ends the device's turn too, if it has one.
	Close() error
}
