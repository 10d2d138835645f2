package kernel

// GroupsX returns the number of groups along x.
func (t Thread) GroupsX() int { return (t.SizeX() + t.GroupSizeX() - 1) / t.GroupSizeX() }

// GroupsY returns the number of groups along y.
func (t Thread) GroupsY() int { return (t.SizeY() + t.GroupSizeY() - 1) / t.GroupSizeY() }

// GroupsZ returns the number of groups along z.
func (t Thread) GroupsZ() int { return (t.SizeZ() + t.GroupSizeZ() - 1) / t.GroupSizeZ() }

// GroupSize returns the number of threads in a group.
func (t Thread) GroupSize() int { return t.GroupSizeX() * t.GroupSizeY() * t.GroupSizeZ() }

// LocalIndex numbers the threads of a group from 0, with x running fastest.
func (t Thread) LocalIndex() int {
	return t.LocalX() + t.GroupSizeX()*(t.LocalY()+t.GroupSizeY()*t.LocalZ())
}

// InGrid reports whether the thread lies in the grid given at launch. It is
// false for the extra threads that a directive's group shape rounds up to.
func (t Thread) InGrid() bool {
	return t.X() < t.SizeX() && t.Y() < t.SizeY() && t.Z() < t.SizeZ()
}
