//go:build !amd64 && !arm64

package fpmode

const (
	// Default is the only mode that is known here.
	Default    Mode = 0
	statusBits Mode = 0
)

// Current returns [Default].
func Current() Mode { return Default }

// Set does nothing.
func Set(Mode) {}
