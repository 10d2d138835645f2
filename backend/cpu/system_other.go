//go:build unix && !linux && !darwin

package cpu

import "github.com/lockstep-go/lockstep/backend"

// physicalMemory leaves it to the system to refuse memory.
func physicalMemory() int { return backend.MaxLen }

func preferHugePages([]byte) {}
