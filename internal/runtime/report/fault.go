// Package report decodes what kernels write for the host, as [backend.Convention]
// lays it out: fault records and printed text.
//
// Of this module, it imports only backend and fpmode.
package report

import (
	"encoding/binary"
	"fmt"

	"github.com/lockstep-go/lockstep/backend"
)

// A Fault is the lowest faulting thread of a launch.
type Fault struct {
	Kernel   string
	CalledBy string // the launch's label and library function, which the queue fills in
	Site     backend.Site
	Thread   [3]int
	Values   [2]uint64 // see [backend.Site.Message]
}

// Faulted reports whether a thread has filled in a fault record.
func Faulted(record []byte) bool {
	return binary.LittleEndian.Uint32(record[backend.FaultLaunch:]) != 0
}

// DecodeFault returns what a launch of the kernel sig has put in a fault record.
func DecodeFault(sig *backend.Signature, record []byte) (Fault, error) {
	le := binary.LittleEndian
	key := ^le.Uint64(record[backend.FaultKey:])
	thread, site := key>>backend.SiteBits, int(key&(1<<backend.SiteBits-1))
	width, height := le.Uint64(record[backend.FaultWidth:]), le.Uint64(record[backend.FaultHeight:])
	if site >= len(sig.Sites) || width == 0 || height == 0 {
		return Fault{}, fmt.Errorf("a kernel without checks wrote out of bounds, over a fault record: %x", record)
	}
	var low, high uint64
	for i := backend.FaultPieces - 1; i >= 0; i-- {
		piece := le.Uint64(record[backend.FaultValues+8*i:]) & (1<<backend.SiteBits - 1)
		low, high = low<<backend.SiteBits|piece, high<<backend.SiteBits|low>>(64-backend.SiteBits)
	}
	position := [3]int{int(thread % width), int(thread / width % height), int(thread / width / height)}
	return Fault{Kernel: sig.Name, Site: sig.Sites[site], Thread: position, Values: [2]uint64{low, high}}, nil
}
