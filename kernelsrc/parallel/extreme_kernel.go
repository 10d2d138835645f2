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

// pickLeast writes the least of the candidates.
//
//lockstep:kernel name=launchPickLeast group=groupSize types=uint32 types=uint64
func pickLeast[W word](t kernel.Thread, value []W, index indexes, least []candidate, o order) {
	best, all := least[0], kernel.Shared[[1]candidate](t)
	for i := t.LocalX(); i < len(least); i += groupSize {
		best = lesser(best, least[i])
	}
	if reduceInto(t, all[:], best, lesser); t.LocalX() != 0 {
		return
	}
	if index.set(0, all[0].index); len(value) > 0 {
		if value[0] = unkey(o, W(all[0].key)); value[0]&^W(o.sign) > W(o.infinity) {
			value[0] = W(o.infinity | o.infinity>>1)
		}
	}
}
