package language

import "github.com/lockstep-go/lockstep/kernel"

// bigSharedWords take 96 KiB, twice what CUDA gives a kernel that does not ask.
//
//lockstep:const
const bigSharedWords = 24 << 10

//lockstep:kernel group=64
func bigShared(t kernel.Thread, out []int) {
	words := kernel.Shared[[bigSharedWords]int32](t)
	for i := t.LocalX(); i < len(words); i += 128 {
		words[i] = int32(i + t.GroupX())
	}
	t.Barrier()
	const share = len(words) / 64
	out[t.X()] = hash(words[t.LocalX()*share:][:share])
}
