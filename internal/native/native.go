// Package native is the state behind a kernel.Thread when a kernel runs as
// ordinary compiled Go. Package kernel reads it and kerneltest supplies it.
//
// It imports nothing.
package native

// Thread is the underlying type of kernel.Thread. Its field is unexported so
// that kernel.Thread stays opaque.
type Thread struct{ state *State }

// NewThread returns the thread that s describes.
func NewThread(s *State) Thread { return Thread{s} }

// State returns the thread's state.
func (t Thread) State() *State { return t.state }

// Member returns the thread as one of its group. It panics, as a fault of the
// thread, if the launch has no group shape.
func (t Thread) Member() *Member {
	if t.state.Member == nil {
		panic("the kernel uses groups, but the launch has no group shape")
	}
	return t.state.Member
}

// State is a thread's place in its launch.
type State struct {
	Global, GridSize [3]int
	Member           *Member // nil if the launch has no group shape
}

// A Member is a thread's place in its group.
type Member struct {
	Local, Group, GroupSize [3]int
	Peers
}

// Peers connects a thread to the others of its group.
type Peers interface {
	// Barrier returns when the whole group has called it.
	Barrier()
	// Shared returns the group's next allocation. The first thread to ask
	// for it calls alloc.
	Shared(alloc func() any) any
	// Exchange returns what each thread of the subgroup passed, by lane. The
	// result is valid until the thread's next call.
	Exchange(v any) []any
}
