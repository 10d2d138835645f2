//go:build unix && !linux && !darwin

package hostmem

import "math"

// limit leaves it to the system to refuse memory.
func limit() int { return math.MaxInt }

func preferHugePages([]byte) {}
