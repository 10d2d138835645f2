package language

var structCases = feature("structs",
	varied("structValues", structValues),
	entry{"structBuffers", func(t trial) {
		in := each(noise(threads), particleFrom)
		rgb := each(noise(threads), func(w uint64) [3]uint8 { return [3]uint8{uint8(w), uint8(w >> 8), uint8(w >> 16)} })
		xyz := tabulate(threads, func(i int) struct{ X, Y, Z float32 } { return struct{ X, Y, Z float32 }{1, 2, float32(i)} })
		t.twin("structBuffers", structBuffers, grid(threads), given(in), zeros[particle](threads), given(in), given(rgb), given(xyz))
	}},
	entry{"structArguments", func(t trial) {
		points := [40]point(tabulate(40, func(i int) point { return point{int32(i), int32(-i * i)} }))
		t.twin("structArguments", structArguments, grid(threads), int8(-3), particleFrom(noise(1)[0]), true,
			[5]uint16{1, 2, 3, 4, 65535}, struct{}{}, float32(0.1), 0.2-3i, points, zeros[arguments](threads), uint8(200))
	}},
)

func particleFrom(w uint64) particle {
	x := float32(int32(w)) / 7
	p := particle{
		Kind: int8(w), Mass: float64(w) / 3, Tag: uint16(w >> 8), At: [3]float32{x, -x, 1 / x},
		Alive: w>>40&1 == 1, Spin: complex(x, 1), Count: int16(w >> 24),
	}
	p.Owner.Team, p.Owner.ID = uint8(w>>48), int(w)
	return p
}
