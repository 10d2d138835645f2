package cluster

import (
	"reflect"
	"slices"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
)

// A window is a box of elements in a buffer.
type window struct {
	offset        int
	size, strides vector
}

// windowOn returns the window on a box of a row-major array, in a buffer that starts at an element of it.
func windowOn(b box, array vector, start int) window {
	return window{b.origin.dot(array.strides()) - start, b.size, array.strides()}
}

// A move is a window whose elements go to a rank, or come from it.
type move struct {
	peer int
	window
}

// cells is a buffer of elements whose type is known only at run time.
type cells struct {
	bytes   *lockstep.Buffer[byte]
	element reflect.Type
}

func (k *call) scratchCells(element reflect.Type, n int) cells {
	return cells{job.Uninitialized[byte](k.Job, n*int(element.Size())), element}
}

// A shuffle sends some windows of one buffer, and fills some of another. It can run many times.
type shuffle struct {
	before, after   []windowCopy // those to queue before the messages travel, and after
	sends, receives []message
	mailbox         *mailbox
}

// A windowCopy queues a copy between two windows of one size.
type windowCopy func(*lockstep.Stream) error

// packedBytes returns the size of those moves that are between a rank and others.
func packedBytes(element reflect.Type, rank int, in, out []move) (n int) {
	for _, m := range slices.Concat(in, out) {
		if m.peer != rank {
			n += m.size.volume() * int(element.Size())
		}
	}
	return n
}

// planShuffle returns a rank's shuffle, whose messages lie in a mailbox. Each list is in the order of its
// peers, and the windows for one peer, which travel as one message, are in the same order at both ends.
func planShuffle(j *job.Job, rank int, dst cells, in []move, src cells, out []move, mail *mailbox) *shuffle {
	s, packed, used, size := &shuffle{mailbox: mail}, cells{mail.all.data, dst.element}, 0, int(dst.element.Size())
	// pack returns the messages for some moves, and the windows that stay on this rank. It calls f with each other window's place.
	pack := func(moves []move, f func(place, w window)) (messages []message, own []window) {
		start := used
		for i, m := range moves {
			if m.peer == rank {
				own = append(own, m.window)
				continue
			}
			f(window{used, m.size, m.size.strides()}, m.window)
			if used += m.size.volume(); i+1 == len(moves) || moves[i+1].peer != m.peer {
				messages, start = append(messages, mail.all.slice(j, m.peer, start*size, used*size)), used
			}
		}
		return messages, own
	}
	var from, to []window
	s.sends, from = pack(out, func(place, w window) { s.before = append(s.before, planCopy(j, packed, place, src, w)) })
	s.receives, to = pack(in, func(place, w window) { s.after = append(s.after, planCopy(j, dst, w, packed, place)) })
	for i := range from {
		s.before = append(s.before, planCopy(j, dst, to[i], src, from[i]))
	}
	return s
}

func (s *shuffle) run(k *call, chunk int) {
	queue := func(copies []windowCopy) {
		for i := 0; i < len(copies) && k.OK(); i++ {
			k.Note(copies[i](k.Stream))
		}
	}
	s.mailbox.use(k, func() {
		queue(s.before)
		k.exchange(s.sends, s.receives, chunk)
		queue(s.after)
		k.sync()
	})
}

// shuffleOnce plans a shuffle with messages for any rank, and runs it.
func (k *call) shuffleOnce(dst cells, in []move, src cells, out []move) {
	scratch := &mailbox{all: message{data: job.Uninitialized[byte](k.Job, packedBytes(dst.element, k.rank, in, out))}}
	planShuffle(k.Job, k.rank, dst, in, src, out, scratch).run(k, k.manyChunk())
}

func planCopy(j *job.Job, dst cells, to window, src cells, from window) windowCopy {
	switch dst.element.Align() {
	case 8:
		return planCopyAs[uint64](j, dst, to, src, from)
	case 4:
		return planCopyAs[uint32](j, dst, to, src, from)
	default:
		return planCopyAs[uint8](j, dst, to, src, from)
	}
}

func planCopyAs[W word](j *job.Job, dst cells, to window, src cells, from window) windowCopy {
	dstView, srcView := viewOf[W](j, dst, to), viewOf[W](j, src, from)
	dims := dstView.Dims()
	return func(s *lockstep.Stream) error {
		return launchCopyWords(s, lockstep.Grid(dims[2], dims[1], dims[0]), dstView, srcView)
	}
}

// viewOf returns the words of a window. Its last axis is not of length 1 unless all are, since
// neighbouring threads lie along that.
func viewOf[W word](j *job.Job, c cells, w window) lockstep.View3[W] {
	words := int(c.element.Size() / reflect.TypeFor[W]().Size())
	dims, strides := [3]int{w.size[0], w.size[1], w.size[2] * words}, [3]int{w.strides[0] * words, w.strides[1] * words, 1}
	for i := 0; i < 2 && dims[2] == 1; i++ {
		dims, strides = [3]int{1, dims[0], dims[1]}, [3]int{0, strides[0], strides[1]}
	}
	all := job.As[W](j, c.bytes)
	view, err := lockstep.NewStridedView(job.Slice(j, all, w.offset*words, all.Len()), dims, strides)
	j.Note(err)
	return view
}
