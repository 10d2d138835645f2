package fpmode

const (
	// Default has every bit of FPCR clear.
	Default    Mode = 0
	statusBits Mode = 0 // they have a register of their own
)

// Current returns the mode of the thread that the goroutine is on.
func Current() Mode

// Set changes the mode of that thread.
func Set(m Mode)
