package random

import (
	"fmt"

	"github.com/lockstep-go/lockstep"
)

// blocks returns a thread for each n elements of dst.
func blocks(dst lockstep.AnyBuffer, n int) lockstep.Shape {
	return lockstep.Grid((dst.Len() + n - 1) / n)
}

// within names a function, and lets a graph change its seed and stream.
func within(s *lockstep.Stream, name string) *lockstep.Stream {
	return s.Within(name, "seed", "stream")
}

// Bits fills dst as Uint32 does. Reinterpret a buffer of wider integers.
func Bits(s *lockstep.Stream, dst *lockstep.Buffer[uint32], seed, stream uint64) error {
	return launchBits32(within(s, "random.Bits"), blocks(dst, 4), dst, seed, stream)
}

// Uniform fills dst with numbers in [0, 1), as Float32 or Float64 does.
func Uniform[F float32 | float64](s *lockstep.Stream, dst *lockstep.Buffer[F], seed, stream uint64) error {
	s = within(s, "random.Uniform")
	if narrow, ok := any(dst).(*lockstep.Buffer[float32]); ok {
		return launchUniform32(s, blocks(dst, 4), narrow, seed, stream)
	}
	return launchUniform64(s, blocks(dst, 2), any(dst).(*lockstep.Buffer[float64]), seed, stream)
}

// Normal fills dst with standard normal numbers, as Normal32 or Normal64 does.
func Normal[F float32 | float64](s *lockstep.Stream, dst *lockstep.Buffer[F], seed, stream uint64) error {
	s = within(s, "random.Normal")
	if narrow, ok := any(dst).(*lockstep.Buffer[float32]); ok {
		return launchNormal32(s, blocks(dst, 4), narrow, seed, stream)
	}
	return launchNormal64(s, blocks(dst, 2), any(dst).(*lockstep.Buffer[float64]), seed, stream)
}

// Below fills dst with integers from 0 to n-1, as Uint32N or Uint64N does.
func Below[U uint32 | uint64](s *lockstep.Stream, dst *lockstep.Buffer[U], n U, seed, stream uint64) error {
	s = within(s, "random.Below")
	if n == 0 {
		return fmt.Errorf("random.Below: %w: no integer lies below 0", lockstep.ErrArgument)
	}
	if narrow, ok := any(dst).(*lockstep.Buffer[uint32]); ok {
		return launchBelow32(s, blocks(dst, 2), narrow, seed, stream, uint32(n))
	}
	return launchBelow64(s, blocks(dst, 1), any(dst).(*lockstep.Buffer[uint64]), seed, stream, uint64(n))
}
