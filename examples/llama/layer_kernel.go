package main

import (
	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kernel/kmath"
)

// The kernels that multiply by a matrix give a subgroup to each token of a batch and
// each pair of rows. Tokens count fastest, so all but the first find their rows in a cache.
// A GPU gets few threads from one token, so each may use many registers for loads in flight.
// In every view of activations, axis 0 is the token's place in the batch.

// A token is one element of a batch.
type token struct{ id, sequence, position uint32 }

// The id firstPick+i stands for the likeliest token of prediction i in the batch before.
const firstPick = 1 << 31

// stores reports whether t is the thread of its subgroup that stores the results.
func stores(t kernel.Thread) bool { return t.Lane() == 0 && t.InGrid() }

// embed starts each token's vector as its row of m.
//
//lockstep:kernel types=kernel.Float16 types=kernel.BFloat16
func embed[W weight](t kernel.Thread, x kernel.View2[float32], m matrix[W], batch []token, picks []uint32) {
	id := batch[t.Y()].id
	if id >= firstPick {
		id = picks[id-firstPick]
	}
	row, column := int(id), t.X()
	x.Set(t.Y(), column, m.at(row/2, row%2, column/tileWidth, column/lanes%steps, column%lanes))
}

// project makes each token's queries, keys and values, whose rows follow one another in m.
// It rotates the first two by the token's position, and keeps the last two in the cache.
//
//lockstep:kernel group=lanes,pairsPerGroup registers=168 types=kernel.Float16 types=kernel.BFloat16
func project[W weight](t kernel.Thread, h heads, c cache, m matrix[W], n norm, x kernel.View2[float32], batch []token) {
	tok, pairs := batch[t.GroupX()], h.rotations.Len(1) // first, so that it arrives with the weights
	a, b := m.normedDots(t, n, x.Row(t.GroupX()))
	if !stores(t) {
		return
	}
	head, pair := t.Y()/pairs, t.Y()%pairs
	turned := complex(a, b) * h.rotations.At(int(tok.position), pair)
	p, position := int(tok.position/lanes), tok.position%lanes // a block, and the place in it
	f, feature := pair/(lanes/2), pair%(lanes/2)*2             // likewise
	switch queries, keys := h.queries.Len(1), c.keys.Len(1); {
	case head < queries:
		q := h.queries.Ptr(t.GroupX(), head, f)
		q[feature], q[feature+1] = real(turned), imag(turned)
	case head < queries+keys:
		k := c.keys.Ptr(int(tok.sequence), head-queries, p, f)
		k[feature][position], k[feature+1][position] = real(turned), imag(turned)
	default:
		v := c.values.Ptr(int(tok.sequence), head-queries-keys, p, f)
		v[position][feature], v[position][feature+1] = a, b
	}
}

// gate is the first half of the feed-forward network: SwiGLU of each pair of rows.
//
//lockstep:kernel group=lanes,pairsPerGroup registers=168 types=kernel.Float16 types=kernel.BFloat16
func gate[W weight](t kernel.Thread, hidden kernel.View2[float32], m matrix[W], n norm, x kernel.View2[float32]) {
	if a, b := m.normedDots(t, n, x.Row(t.GroupX())); stores(t) {
		hidden.Set(t.GroupX(), t.Y(), a/(1+kmath.Exp(-a))*b)
	}
}

// accumulate adds the product of m and y to x.
//
//lockstep:kernel group=lanes,pairsPerGroup registers=168 types=kernel.Float16 types=kernel.BFloat16
func accumulate[W weight](t kernel.Thread, x kernel.View2[float32], m matrix[W], y kernel.View2[float32]) {
	if a, b := m.dots(t, y.Row(t.GroupX()).At); stores(t) {
		*x.Ptr(t.GroupX(), 2*t.Y()) += a
		*x.Ptr(t.GroupX(), 2*t.Y()+1) += b
	}
}

// predict gives each token's logits.
//
//lockstep:kernel group=lanes,pairsPerGroup registers=168 types=kernel.Float16 types=kernel.BFloat16
func predict[W weight](t kernel.Thread, logits kernel.View2[float32], m matrix[W], n norm, x kernel.View2[float32]) {
	if a, b := m.normedDots(t, n, x.Row(t.GroupX())); stores(t) {
		logits.Set(t.GroupX(), 2*t.Y(), a)
		logits.Set(t.GroupX(), 2*t.Y()+1, b)
	}
}
