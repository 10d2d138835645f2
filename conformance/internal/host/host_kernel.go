package host

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:const
const conformanceBias = 0

//lockstep:kernel name=launchAdd
func add(t kernel.Thread, dst, src []int32, n int32) {
	dst[t.X()] = src[t.X()] + n + conformanceBias
}

// churn is slow work: a chain of steps that no compiler can shorten.
//
//lockstep:kernel name=launchChurn
func churn(t kernel.Thread, out []int32, steps int) {
	out[t.X()] = churned(steps)
}

func churned(steps int) int32 {
	x := int32(1)
	for range steps {
		x = (x^x>>7)*1664525 + 1013904223
	}
	return x
}

const relayGroups = 512

// relay reads src at once, and later reads and writes dst, where neighbours belong to different groups.
//
//lockstep:kernel name=launchRelay
func relay(t kernel.Thread, dst, src []int32, steps int, zero int32) {
	i := t.X()/16 + t.X()%16*relayGroups
	v := src[len(src)-1-i]
	v += 3 * dst[i+int(churned(steps)&zero)]
	dst[i] = v + churned(steps+int(v&zero))&zero
}

// stamp numbers the cells of the grid from 1, by way of their groups.
//
//lockstep:kernel name=launchStamp
func stamp(t kernel.Thread, out []int32) {
	y, z := t.GroupY()*t.GroupSizeY()+t.LocalY(), t.GroupZ()*t.GroupSizeZ()+t.LocalZ()
	i := t.X() + t.SizeX()*(y+t.SizeY()*z)
	out[i] += int32(i + 1)
}

// corners notes the positions of the first and the last threads of a huge grid.
//
//lockstep:kernel name=launchCorners
func corners(t kernel.Thread, out [][3]int) {
	switch [3]int{t.X(), t.Y(), t.Z()} {
	case [3]int{}:
		out[0] = [3]int{t.SizeX(), t.SizeY(), t.SizeZ()}
	case [3]int{t.SizeX() - 1, t.SizeY() - 1, t.SizeZ() - 1}:
		out[1] = [3]int{t.X(), t.Y(), t.Z()}
	}
}

//lockstep:kernel name=launchPoke
func poke(t kernel.Thread, data []int32, at int) { data[at+t.X()]++ }

// chase has an index that comes from data, which no guard can check.
//
//lockstep:kernel name=launchChase
func chase(t kernel.Thread, data []int32) { data[t.X()] = data[t.X()+int(data[t.X()])] }

//lockstep:kernel name=launchChatter
func chatter(t kernel.Thread, launch int) { println(launch, t.X()) }
