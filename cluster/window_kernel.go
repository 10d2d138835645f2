package cluster

import "github.com/lockstep-go/lockstep/kernel"

// word is what elements of any type are copied as.
type word interface{ uint8 | uint32 | uint64 }

//lockstep:kernel name=launchCopyWords types=uint32 types=uint64
func copyWords[W word](t kernel.Thread, dst, src kernel.View3[W]) {
	dst.Set(t.Z(), t.Y(), t.X(), src.At(t.Z(), t.Y(), t.X()))
}
