package ffi

// ThreadStack returns the size of the stack that a driver's threads get unless
// it asks for another. Go's linker sets it in the executable.
func ThreadStack() int { return 2 << 20 }
