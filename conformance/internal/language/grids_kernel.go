//nolint:unused // cases launch kernels by name
package language

import "github.com/lockstep-go/lockstep/kernel"

type gridPlace struct {
	X, Y, Z, SizeX, SizeY, SizeZ int
	Visits                       int32
	InGrid                       bool
}

//lockstep:kernel
func gridPositions(t kernel.Thread, out []gridPlace) {
	o := &out[place(t)]
	o.X, o.Y, o.Z, o.SizeX, o.SizeY, o.SizeZ = t.X(), t.Y(), t.Z(), t.SizeX(), t.SizeY(), t.SizeZ()
	o.InGrid = t.InGrid()
	kernel.AtomicAdd(&o.Visits, 1)
}

type groupPlace struct {
	Global, Size, Local, Group, GroupSize, Groups [3]int32
	Index, Threads                                int32
	InGrid                                        bool
}

func triplet(x, y, z int) [3]int32 { return [3]int32{int32(x), int32(y), int32(z)} }

func recordPlace(t kernel.Thread, out []groupPlace) {
	group := t.GroupX() + t.GroupsX()*(t.GroupY()+t.GroupsY()*t.GroupZ())
	out[group*t.GroupSize()+t.LocalIndex()] = groupPlace{
		triplet(t.X(), t.Y(), t.Z()), triplet(t.SizeX(), t.SizeY(), t.SizeZ()),
		triplet(t.LocalX(), t.LocalY(), t.LocalZ()), triplet(t.GroupX(), t.GroupY(), t.GroupZ()),
		triplet(t.GroupSizeX(), t.GroupSizeY(), t.GroupSizeZ()), triplet(t.GroupsX(), t.GroupsY(), t.GroupsZ()),
		int32(t.LocalIndex()), int32(t.GroupSize()), t.InGrid(),
	}
}

//lockstep:kernel
func groupPositions(t kernel.Thread, out []groupPlace) { recordPlace(t, out) }

//lockstep:kernel group=5,3,2
func fixedPositions(t kernel.Thread, out []groupPlace) { recordPlace(t, out) }

// roundedUp asks nothing about its group, and still runs in whole ones.
//
//lockstep:kernel group=8,4
func roundedUp(t kernel.Thread, counts []int32) { kernel.AtomicAdd(&counts[bit(t.InGrid())], 1) }

//lockstep:kernel
func numberGroups(t kernel.Thread, out []int32) {
	out[place(t)] = int32(t.GroupX() + t.GroupY() + t.GroupZ() + 1)
}
