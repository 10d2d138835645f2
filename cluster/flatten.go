package cluster

import (
	"cmp"
	"io"
	"slices"

	"github.com/lockstep-go/lockstep"
)

// flatten gives each rank a range of the array in row-major order. The ranges need not cover it.
func (a array) flatten(k *call, flat cells, ranges cuts) {
	inRange, inPart := a.overlaps(k, ranges)
	k.shuffleOnce(flat, inRange, a.cells, inPart)
}

func (a array) unflatten(k *call, flat cells, ranges cuts) {
	inRange, inPart := a.overlaps(k, ranges)
	k.shuffleOnce(a.cells, inPart, flat, inRange)
}

// overlaps returns where this rank's range meets each rank's part, and its part each rank's range.
func (l *layout) overlaps(k *call, ranges cuts) (inRange, inPart []move) {
	ours := boxesOf(l.size, ranges[k.rank], ranges[k.rank+1])
	for peer := range k.size {
		for _, b := range ours {
			if b = b.meet(l.partOf(peer)); b.size.volume() > 0 {
				inRange = append(inRange, move{peer, windowOn(b, l.size, ranges[k.rank])})
			}
		}
		for _, b := range boxesOf(l.size, ranges[peer], ranges[peer+1]) {
			if b = b.meet(l.ours); b.size.volume() > 0 {
				inPart = append(inPart, move{peer, l.inPart(b)})
			}
		}
	}
	return inRange, inPart
}

// pieceBytes is how much of an array rank 0 holds at a time, on its way to or from a file.
const pieceBytes = 16 << 20

// eachPiece calls f for ranges that give rank 0 one piece of the array after another. On rank 0
// f gets memory for the piece, on the device and on the host.
func (a array) eachPiece(k *call, f func(ranges cuts, flat cells, host []byte)) {
	size := int(a.element.Size())
	step := max(pieceBytes/max(size, 1), 1)
	var host []byte
	if k.rank == 0 {
		host = make([]byte, min(step, a.size.volume())*size)
	}
	for lo := 0; lo < a.size.volume() && k.OK(); lo += step {
		ranges := slices.Repeat(cuts{min(lo+step, a.size.volume())}, k.size+1)
		ranges[0] = lo
		n := ranges.length(k.rank)
		k.Scope(func() { f(ranges, k.scratchCells(a.element, n), host[:n*size]) })
	}
}

// dump calls write on rank 0 with the array's bytes, a piece at a time.
func (a array) dump(k *call, write func([]byte)) {
	a.eachPiece(k, func(ranges cuts, flat cells, host []byte) {
		if a.flatten(k, flat, ranges); k.rank == 0 && k.OK() && k.Note(lockstep.Read(k.ctx, k.Stream, host, flat.bytes)) {
			write(host)
		}
	})
}

// restore sets the array from the r of rank 0.
func (a array) restore(k *call, r io.Reader) {
	a.eachPiece(k, func(ranges cuts, flat cells, host []byte) {
		if k.rank == 0 {
			_, err := io.ReadFull(r, host)
			k.Note(cmp.Or(err, lockstep.Write(k.Stream, flat.bytes, host)))
		}
		a.unflatten(k, flat, ranges)
	})
}
