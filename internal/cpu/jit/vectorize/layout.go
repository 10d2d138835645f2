package vectorize

// A Layout says how threads are assigned to batches and tasks. Tasks tile the
// grid, x fastest.
//
// If the kernel uses groups, a task is a group. Its batches hold consecutive
// threads, x fastest, and take turns from one barrier to the next. Otherwise
// the threads of a batch are consecutive along an axis, and a task is one batch,
// or a stack of them that run one after the other.
type Layout struct {
	// Lanes is the size of a batch: a power of two that fills whole vectors of
	// 32-bit lanes, or 1 for scalar code. It is 32 if the kernel uses subgroups.
	Lanes int
	// Task is the size of a task.
	Task [3]int
	// Transposed numbers the threads of a task y fastest, then x. It needs no groups.
	Transposed bool
	// Sifts leaves the threads that reach a loop to scalar code: see [CanSift]. A task is then one batch along x.
	Sifts bool
}

// axes returns the axes in the order in which a task's threads are numbered.
func (l Layout) axes() [3]int {
	if l.Transposed {
		return [3]int{1, 0, 2}
	}
	return [3]int{0, 1, 2}
}

// Batches returns the number of batches in a task.
func (l Layout) Batches() int { return (l.threads() + l.Lanes - 1) / l.Lanes }

func (l Layout) threads() int { return l.Task[0] * l.Task[1] * l.Task[2] }

// Position returns where in the grid a thread of a task is.
func (l Layout) Position(task [3]int64, thread int) (pos [3]int) {
	for _, axis := range l.axes() {
		size := l.Task[axis]
		pos[axis], thread = int(task[axis])*size+thread%size, thread/size
	}
	return pos
}
