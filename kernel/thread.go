package kernel

import "github.com/lockstep-go/lockstep/internal/native"

// A Thread is one run of a kernel, at one position of the launch's grid.
//
// A kernel uses groups if it asks for a local or group position or a group's
// size, or calls [Thread.Barrier], [Shared] or a subgroup operation. It then
// needs a group shape, from its directive or from the launch.
type Thread native.Thread

// X returns the thread's position in the grid along x.
func (t Thread) X() int { return native.Thread(t).State().Global[0] }

// Y returns the thread's position in the grid along y.
func (t Thread) Y() int { return native.Thread(t).State().Global[1] }

// Z returns the thread's position in the grid along z.
func (t Thread) Z() int { return native.Thread(t).State().Global[2] }

// SizeX returns the size along x of the grid given at launch.
func (t Thread) SizeX() int { return native.Thread(t).State().GridSize[0] }

// SizeY returns the size along y of the grid given at launch.
func (t Thread) SizeY() int { return native.Thread(t).State().GridSize[1] }

// SizeZ returns the size along z of the grid given at launch.
func (t Thread) SizeZ() int { return native.Thread(t).State().GridSize[2] }

// LocalX returns the thread's position in its group along x.
func (t Thread) LocalX() int { return native.Thread(t).Member().Local[0] }

// LocalY returns the thread's position in its group along y.
func (t Thread) LocalY() int { return native.Thread(t).Member().Local[1] }

// LocalZ returns the thread's position in its group along z.
func (t Thread) LocalZ() int { return native.Thread(t).Member().Local[2] }

// GroupX returns the position of the thread's group along x, counted in groups.
func (t Thread) GroupX() int { return native.Thread(t).Member().Group[0] }

// GroupY returns the position of the thread's group along y, counted in groups.
func (t Thread) GroupY() int { return native.Thread(t).Member().Group[1] }

// GroupZ returns the position of the thread's group along z, counted in groups.
func (t Thread) GroupZ() int { return native.Thread(t).Member().Group[2] }

// GroupSizeX returns the number of threads in a group along x.
func (t Thread) GroupSizeX() int { return native.Thread(t).Member().GroupSize[0] }

// GroupSizeY returns the number of threads in a group along y.
func (t Thread) GroupSizeY() int { return native.Thread(t).Member().GroupSize[1] }

// GroupSizeZ returns the number of threads in a group along z.
func (t Thread) GroupSizeZ() int { return native.Thread(t).Member().GroupSize[2] }
