package parallel

import "github.com/lockstep-go/lockstep/kernel"

type candidate struct {
	key   uint64
	index int
}

func lesser(a, b candidate) candidate {
	if b.key < a.key || b.key == a.key && b.index < a.index {
		return b
	}
	return a
}

// leastInShares finds each share's first least key, where a NaN has the key 0.
// No other float has that key, in either direction.
//
//lockstep:kernel name=launchLeastInShares group=groupSize types=uint32 types=uint64
func leastInShares[W word](t kernel.Thread, least []candidate, x []W, size int, o order) {
	best, at := ^W(0), int32(t.LocalX())
	visitAll(t, share(t, x, size), func(i int, bits W) {
		k := key(o, bits)
		if bits&^W(o.sign) > W(o.infinity) {
			k = 0
		}
		if k < best {
			best, at = k, int32(i)
		}
	})
	reduceInto(t, least, candidate{uint64(best), t.GroupX()*size + int(at)}, lesser)
}
