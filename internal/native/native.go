// Package native is the state behind a kernel.Thread when a kernel runs as
// ordinary compiled Go. Package kernel reads it and kerneltest supplies it.
//
// It imports nothing.
package native

// SubgroupSize is the number of threads in a subgroup.
const SubgroupSize = 32

// Thread is the underlying type of kernel.Thread. Its field is unexported so
// that kernel.Thread stays opaque.
type Thread struct{ state *State }

// NewThread returns the thread that s describes.
func NewThread(s *State) Thread { return Thread{s} }

// State returns the thread's state.
func (t Thread) State() *State { return t.state }

// State is a thread's place in its launch.
type State struct {
	Global, Local, Group [3]int
	GridSize, GroupSize  [3]int
	Peers
}

// Peers connects a thread to the others of its group.
type Peers interface {
	// Barrier returns when the whole group has called it.
	Barrier()
	// Shared returns the group's next allocation. The first thread to ask
	// for it calls alloc.
	Shared(alloc func() any) any
	// Exchange returns what each thread of the subgroup passed, by lane.
	Exchange(v any) [SubgroupSize]any
}
