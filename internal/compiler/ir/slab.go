package ir

// A slab hands out small slices of larger allocations. It suits a kernel's values and
// their operands, which are many, and die together when a pass has copied the kernel.
type slab[T any] struct{ free []T }

const slabLen = 64

// take returns n zero elements, with no room to append more.
func (s *slab[T]) take(n int) []T {
	if n > len(s.free) {
		s.free = make([]T, max(n, slabLen))
	}
	taken := s.free[:n:n]
	s.free = s.free[n:]
	return taken
}
