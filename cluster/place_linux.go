package cluster

import (
	"golang.org/x/sys/unix"

	"github.com/lockstep-go/lockstep/internal/hostmem"
)

// allowedCores tells apart the sets of cores that launchers bind processes to.
func allowedCores() []byte {
	var set unix.CPUSet
	_ = unix.SchedGetaffinity(0, &set) // ranks that cannot tell count as sharing
	return hostmem.Bytes(set[:])
}
