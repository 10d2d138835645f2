package cpu

import "testing"

func TestLargeBuffersAreStaggeredAndWhole(t *testing.T) {
	before := allocated.Load()
	places := map[uintptr]bool{}
	sizes := []int{mapFrom, mapFrom + 1, 2<<20 - 1, 2 << 20, 4<<20 + 5}
	for _, size := range sizes {
		b, err := allocate(size)
		if err != nil {
			t.Fatal(err)
		}
		if len(b.mem) != size || b.Handle()%cacheLine != 0 {
			t.Errorf("asking for %d bytes gave %d at %#x", size, len(b.mem), b.Handle())
		}
		b.mem[0], b.mem[size-1] = 1, 1
		places[b.Handle()%4096] = true
		if err := b.Close(); err != nil {
			t.Errorf("closing %d bytes: %v", size, err)
		}
	}
	if len(places) != len(sizes) {
		t.Errorf("%d buffers start at only %d places in their pages", len(sizes), len(places))
	}
	if after := allocated.Load(); after != before {
		t.Errorf("%d bytes are allocated, and were %d", after, before)
	}
}
