package language

import "github.com/lockstep-go/lockstep/kernel"

type cargo struct {
	Flag  bool
	Byte  int8
	Short uint16
	Float float32
	Wide  int64
	Pair  [2]float64
}

type shuffled struct {
	Varying, Uniform, Constant, Down, Butterfly int32
	OfUniform, Lane                             int
	Struct                                      cargo
}

//lockstep:kernel
func shuffles(t kernel.Thread, lanes []int, in []cargo, out []shuffled) {
	i := place(t)
	v := int32(in[i].Wide)
	out[i] = shuffled{
		kernel.Shuffle(t, v, lanes[i]), kernel.Shuffle(t, v, lanes[t.GroupX()]), kernel.Shuffle(t, v, -1),
		kernel.Shuffle(t, v, t.Lane()+5), kernel.Shuffle(t, v, t.Lane()^9),
		kernel.Shuffle(t, len(in), lanes[i]), t.Lane(), kernel.Shuffle(t, in[i], lanes[i]),
	}
}

//lockstep:kernel
func wideShuffles(t kernel.Thread, in []int, out [][3]int) {
	v := in[place(t)]
	out[place(t)] = [...]int{kernel.Shuffle(t, v, in[t.GroupX()]), kernel.Shuffle(t, v, -1), kernel.Shuffle(t, v, t.Lane()^9)}
}

//lockstep:kernel
func ballots(t kernel.Thread, in []int, out [][6]uint32) {
	x := in[place(t)]
	var looped uint32
	for b := range 3 + t.GroupX() {
		looped = looped*31 + kernel.Ballot(t, x>>b&1 == 1)
	}
	out[place(t)] = [...]uint32{
		kernel.Ballot(t, x%3 == 0), kernel.Ballot(t, true), kernel.Ballot(t, false),
		kernel.Ballot(t, t.GroupX()%2 == 0), kernel.Ballot(t, t.LocalIndex() < 41), looped,
	}
}

type reduced struct {
	Sum     float32
	Ordered int
	Least   [2]int
}

//lockstep:kernel
func reductions(t kernel.Thread, floats []float32, in []int, out []reduced) {
	i := place(t)
	out[i] = reduced{
		kernel.Reduce(t, floats[i], func(a, b float32) float32 { return a + b }),
		kernel.Reduce(t, in[i], mix),
		kernel.Reduce(t, [2]int{in[i], i}, func(a, b [2]int) [2]int {
			if b[0] < a[0] {
				return b
			}
			return a
		}),
	}
}

// shuffleOutsideGrid needs the threads that only fill up a group to take part.
//
//lockstep:kernel group=8,8
func shuffleOutsideGrid(t kernel.Thread, out [][2]uint32) {
	r := [2]uint32{kernel.Ballot(t, t.InGrid()), kernel.Shuffle(t, uint32(t.X()<<8+t.Y()), 31)}
	if t.InGrid() {
		out[place(t)] = r
	}
}
