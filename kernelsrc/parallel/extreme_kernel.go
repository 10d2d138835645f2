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

// leastInBlocks finds each block's first least key, where a NaN has the key 0.
// No other float has that key, in either direction.
//
//lockstep:kernel name=launchLeastInBlocks group=groupSize types=uint32 types=uint64
func leastInBlocks[W word](t kernel.Thread, least []candidate, x []W, o order) {
	best := candidate{^uint64(0), len(x)}
	for i := t.GroupX()*block + t.LocalX(); i < min((t.GroupX()+1)*block, len(x)); i += groupSize {
		c := candidate{uint64(key(o, x[i])), i}
		if uint64(x[i])&^o.sign > o.infinity {
			c.key = 0
		}
		best = lesser(best, c)
	}
	if best = NewGroup[candidate](t).Reduce(best, lesser); t.LocalX() == 0 {
		least[t.GroupX()] = best
	}
}
