package transfer_test

import (
	"bytes"
	"context"
	"math/rand/v2"
	"testing"

	"github.com/lockstep-go/lockstep/internal/runtime/queue"
	"github.com/lockstep-go/lockstep/internal/runtime/transfer"
	rt "github.com/lockstep-go/lockstep/internal/testing/runtimetest"
)

func noise(seed byte, n int) []byte {
	data := make([]byte, n)
	rt.Must(rand.NewChaCha8([32]byte{seed}).Read(data))
	return data
}

func TestFillsOfEveryPatternAndAlignment(t *testing.T) {
	h, _ := rt.NewQueue(rt.Open(t, new(rt.Driver)))
	for _, pattern := range []string{"a", "ab", "aa", "abc", "aaa", "abcd", "abab", "ababab", "abcdabcd", "abcdabce"} {
		for _, count := range []int{0, 1, 2, 4, 5, 70_001} {
			for offset := range 4 {
				want := noise(1, offset+count*len(pattern)+3)
				v := rt.Buffer(h, want...)
				filled := copy(want[offset:], bytes.Repeat([]byte(pattern), count))
				rt.OK(t, transfer.Fill(h, v.Part(offset, filled), []byte(pattern), queue.Writes), h.Sync())
				if !bytes.Equal(v.Bytes(), want) {
					t.Errorf("%d of %q at %d are wrong", count, pattern, offset)
				}
				v.Close()
			}
		}
	}
}

func TestCopiesWithinABuffer(t *testing.T) {
	h, _ := rt.NewQueue(rt.Open(t, new(rt.Driver)))
	r := rand.New(rand.NewPCG(1, 0))
	for range 500 {
		old := noise(2, 80)
		v, want := rt.Buffer(h, old...), bytes.Clone(old)
		to, from, width, rows := r.IntN(30), r.IntN(30), 1+r.IntN(8), 1+r.IntN(4)
		c := queue.Copy{DstPitch: width + r.IntN(3), SrcPitch: width + r.IntN(3), Width: width, Rows: rows}
		c.Dst, c.Src = v.Part(to, (rows-1)*c.DstPitch+width), v.Part(from, (rows-1)*c.SrcPitch+width)
		for row := range rows {
			copy(want[to+row*c.DstPitch:][:width], old[from+row*c.SrcPitch:])
		}
		rt.OK(t, transfer.Copy(h, c), h.Sync())
		rt.Equal(t, "contents", v.Bytes(), want)
		v.Close()
	}
}

func TestLongTransfersArriveWhole(t *testing.T) {
	a, s := rt.NewQueue(rt.Open(t, new(rt.Driver)))
	b, _ := rt.NewQueue(rt.Open(t, new(rt.Driver)))
	for _, size := range []int{0, 1, 4 << 20, 16<<20 + 3} {
		data, got := noise(3, size), make([]byte, size)
		x, y, mine := rt.Buffer(a, got...), rt.Buffer(b, got...), bytes.Clone(data)
		s.Pause()
		rt.OK(t, transfer.Write(a, x, mine, queue.Writes))
		clear(mine)
		s.Resume()
		rt.OK(t, transfer.Between(b, y, a, x), transfer.Read(b, got, y))
		if !bytes.Equal(got, data) {
			t.Errorf("%d bytes have changed on the way", size)
		}
	}
}

func TestCancelledReadLeavesTheSliceAlone(t *testing.T) {
	h, s := rt.NewQueue(rt.Open(t, new(rt.Driver)))
	hasty, got := h, []byte{0}
	hasty.Context = rt.Cancelled()
	s.Pause()
	rt.Fails(t, transfer.Read(hasty, got, rt.Buffer(h, 7)), context.Canceled)
	s.Resume()
	rt.OK(t, h.Sync())
	rt.Equal(t, "the slice", got, []byte{0})
}
