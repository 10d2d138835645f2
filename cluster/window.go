package cluster

import (
	"reflect"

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

// shuffle sends some windows of src, and fills some of dst. Each list is in the order of its peers,
// and the windows for one peer, which travel as one message, are in the same order at both ends.
func (k *call) shuffle(dst cells, in []move, src cells, out []move, chunk int) {
	var from, to []window // on this rank
	// pack returns the messages for some moves, and calls f with each window's place in them.
	pack := func(moves []move, own *[]window, f func(packed cells, place, w window)) (messages []message) {
		for len(moves) > 0 {
			peer, n, volume := moves[0].peer, 0, 0
			for ; n < len(moves) && moves[n].peer == peer; n++ {
				volume += moves[n].size.volume()
			}
			var packed cells
			if peer != k.rank {
				packed = k.scratchCells(dst.element, volume)
				messages = append(messages, message{peer, packed.bytes})
			}
			offset := 0
			for _, m := range moves[:n] {
				if peer == k.rank {
					*own = append(*own, m.window)
				} else {
					f(packed, window{offset, m.size, m.size.strides()}, m.window)
				}
				offset += m.size.volume()
			}
			moves = moves[n:]
		}
		return messages
	}
	var unpack []func()
	sends := pack(out, &from, func(packed cells, place, w window) { k.copyWindow(packed, place, src, w) })
	receives := pack(in, &to, func(packed cells, place, w window) {
		unpack = append(unpack, func() { k.copyWindow(dst, w, packed, place) })
	})
	for i := range from {
		k.copyWindow(dst, to[i], src, from[i])
	}
	k.exchange(sends, receives, chunk)
	for _, f := range unpack {
		f()
	}
	k.sync()
}

// copyWindow queues a copy between two windows of one size.
func (k *call) copyWindow(dst cells, to window, src cells, from window) {
	switch dst.element.Align() {
	case 8:
		copyAs[uint64](k, dst, to, src, from)
	case 4:
		copyAs[uint32](k, dst, to, src, from)
	default:
		copyAs[uint8](k, dst, to, src, from)
	}
}

func copyAs[W word](k *call, dst cells, to window, src cells, from window) {
	dstView, srcView := viewOf[W](k, dst, to), viewOf[W](k, src, from)
	if dims := dstView.Dims(); k.OK() {
		k.Note(launchCopyWords(k.Stream, lockstep.Grid(dims[2], dims[1], dims[0]), dstView, srcView))
	}
}

// viewOf returns the words of a window. Its last axis is not of length 1 unless all are, since
// neighbouring threads lie along that.
func viewOf[W word](k *call, c cells, w window) lockstep.View3[W] {
	words := int(c.element.Size() / reflect.TypeFor[W]().Size())
	dims, strides := [3]int{w.size[0], w.size[1], w.size[2] * words}, [3]int{w.strides[0] * words, w.strides[1] * words, 1}
	for i := 0; i < 2 && dims[2] == 1; i++ {
		dims, strides = [3]int{1, dims[0], dims[1]}, [3]int{0, strides[0], strides[1]}
	}
	all := job.As[W](k.Job, c.bytes)
	view, err := lockstep.NewStridedView(job.Slice(k.Job, all, w.offset*words, all.Len()), dims, strides)
	k.Note(err)
	return view
}
