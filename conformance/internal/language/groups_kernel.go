//nolint:unused // cases launch kernels by name
package language

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:kernel
func neighbours(t kernel.Thread, out [][2]int32) {
	tile := kernel.Shared[[256][2]int32](t)
	i := t.LocalIndex()
	tile[i] = [2]int32{int32(t.GroupX() + 1000*t.GroupY()), int32(place(t))}
	t.Barrier()
	out[place(t)] = tile[t.GroupSize()-1-i]
}

// groupScan returns the sum of v over the group's threads up to this one.
func groupScan(t kernel.Thread, v int) int {
	sums := kernel.Shared[[2][128]int](t)
	i, from, to := t.LocalIndex(), sums[0][:], sums[1][:]
	from[i] = v
	for step := 1; step < t.GroupSize(); step *= 2 {
		t.Barrier()
		to[i] = from[i]
		if i >= step {
			to[i] += from[i-step]
		}
		from, to = to, from
	}
	return from[i]
}

//lockstep:kernel
func scans(t kernel.Thread, in []int, out [][2]int) {
	first := groupScan(t, in[t.X()])
	out[t.X()] = [2]int{first, groupScan(t, first)}
}

// sharedTypes has allocations of several alignments, none of which may overlap.
//
//lockstep:kernel group=7
func sharedTypes(t kernel.Thread, out [][5]int) {
	type cell struct {
		on bool
		v  float64
	}
	bytes, cells := kernel.Shared[[7]int8](t), kernel.Shared[[7]cell](t)
	one, again, shorts := kernel.Shared[int8](t), kernel.Shared[int8](t), kernel.Shared[[7]uint16](t)
	i, next := t.LocalX(), (t.LocalX()+3)%7
	bytes[i], shorts[i] = int8(-t.X()), uint16(t.X()*999)
	if i%2 == 0 {
		cells[i] = cell{true, float64(t.X())}
	}
	if i == t.GroupX()%7 {
		*one = int8(t.X())
	}
	t.Barrier()
	out[t.X()] = [5]int{hash(bytes[:]), hash(shorts[:]), bit(cells[next].on) + int(cells[next].v), int(*one), int(*again)}
}

// uniformBarriers has barriers under each kind of control flow that a whole
// group follows together, and keeps private values alive across them.
//
//lockstep:kernel
func uniformBarriers(t kernel.Thread, rounds int, in, out []int) {
	ring := kernel.Shared[[64]int](t)
	i, n := t.LocalX(), t.GroupSizeX()
	v, history := in[t.X()], [3]int{}
	pass := func(by int) {
		ring[i] = v
		t.Barrier()
		v = mix(v, ring[(i+by)%n])
		t.Barrier()
	}
	if t.GroupX() == 1 {
		return
	}
rounds:
	for round := range rounds + t.GroupX() {
		for range v & 3 {
			history[v&1] += round
		}
		switch (round + t.GroupX()) % 4 {
		case 0:
			pass(1)
			continue
		case 1:
			for by := range round {
				if by == 4 {
					break rounds
				}
				pass(by)
			}
		}
		history[round%3] += v
	}
	if t.GroupX()%2 == 0 {
		pass(5)
	}
	if i%3 == 0 {
		return
	}
	out[t.X()] = v + hash(history[:])
}

// throughBuffer passes values between the threads of a group in a buffer.
//
//lockstep:kernel
func throughBuffer(t kernel.Thread, data []int32) {
	own := data[t.GroupX()*t.GroupSizeX():][:t.GroupSizeX()]
	for range 3 {
		v := own[len(own)-1-t.LocalX()] + own[0]
		t.Barrier()
		own[t.LocalX()] = v + int32(t.X())
		t.Barrier()
	}
}

//lockstep:kernel group=8,8
func tiledProduct(t kernel.Thread, depth int, a, b, c []float32) {
	left, right := kernel.Shared[[8][8]float32](t), kernel.Shared[[8][8]float32](t)
	x, y := t.LocalX(), t.LocalY()
	var sum float32
	for k := 0; k < depth; k += 8 {
		left[y][x], right[y][x] = 0, 0
		if t.Y() < t.SizeY() && k+x < depth {
			left[y][x] = a[t.Y()*depth+k+x]
		}
		if t.X() < t.SizeX() && k+y < depth {
			right[y][x] = b[(k+y)*t.SizeX()+t.X()]
		}
		t.Barrier()
		for j := range 8 {
			sum = kernel.FMA(left[y][j], right[j][x], sum)
		}
		t.Barrier()
	}
	if t.InGrid() {
		c[place(t)] = sum
	}
}

// A parcel has a part for each width of an asynchronous copy.
type parcel struct {
	wide   [64][4]uint32
	medium [64]uint64
	narrow [64]uint32
}

// deepRing has each group pass its parcels through a ring, whose copies stay in flight for three barriers.
//
//lockstep:kernel group=64
func deepRing(t kernel.Thread, count int, in []parcel, out []uint64) {
	sum := throughRing(t, kernel.Shared[[4]parcel](t)[:], count, in, func(int) {})
	t.Barrier()
	t.Barrier()
	out[t.X()] = sum
}

// spoilingRing overwrites each parcel as soon as it may, so a copy that finishes late gets the wrong words.
//
//lockstep:kernel group=64
func spoilingRing(t kernel.Thread, count int, in []parcel, out []uint64) {
	out[t.X()] = throughRing(t, kernel.Shared[[4]parcel](t)[:], count, in, func(at int) {
		from, other := &in[at], 63-t.LocalX()
		from.wide[other], from.medium[other], from.narrow[other] = [4]uint32{}, 0, 0
	})
}

// throughRing returns a digest of what another subgroup's thread has copied. It calls copied one barrier after each copy.
func throughRing(t kernel.Thread, ring []parcel, count int, in []parcel, copied func(at int)) (sum uint64) {
	own, other, first := t.LocalX(), 63-t.LocalX(), t.GroupX()*count
	for n := range count + 3 {
		if n >= 1 && n <= count {
			copied(first + n - 1)
		}
		if n < count {
			to, from := &ring[n&3], &in[first+n]
			to.wide[own], to.medium[own], to.narrow[own] = from.wide[own], from.medium[own], from.narrow[own]
		}
		p := &ring[(n+1)&3]
		for i := range count { // without an inner loop, the outer would be unrolled and its loads hoisted
			sum = sum*31 + uint64(p.wide[other][i&3])
		}
		sum += p.medium[other] ^ uint64(p.narrow[other])
		t.Barrier()
	}
	return sum
}
