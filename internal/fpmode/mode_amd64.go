package fpmode

const (
	// Default masks all six exceptions, and has every other bit of MXCSR clear.
	Default    Mode = 0x1f80
	statusBits Mode = 0x3f
)

// Current returns the mode of the thread that the goroutine is on.
func Current() Mode

// Set changes the mode of that thread.
func Set(m Mode)
