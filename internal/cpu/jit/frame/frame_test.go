package frame

import (
	"math/bits"
	"testing"
)

// A vector that straddles two cache lines is right, but slow.
func TestVectorsAreAligned(t *testing.T) {
	if bits.UintSize == 64 && (Registers|Scratch|Size)%Align != 0 {
		t.Errorf("Registers is %d, Scratch %d and Size %d", Registers, Scratch, Size)
	}
}
