package drivertest

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lockstep-go/lockstep/backend"
)

// Memory tests buffers, transfers, fills and copies on each device of b.
func Memory(t *testing.T, b backend.Backend) {
	for name, test := range map[string]func(*Rig){
		"Transfers":   transfers,
		"Fills":       fills,
		"Copies":      Copies,
		"Past4GiB":    past4GiB,
		"OutOfMemory": outOfMemory,
		"Foreign":     foreign,
	} {
		t.Run(name, func(t *testing.T) { Each(t, b, test) })
	}
}

func noise(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data) // it cannot fail
	return data
}

func transfers(r *Rig) {
	want := noise(1, 1<<20+3)
	b := r.Upload(want)
	for _, span := range [][2]int{{0, 1}, {1, 7}, {4095, 70001}, {len(want) - 1, 1}} {
		part := noise(2, span[1])
		copy(want[span[0]:], part)
		r.Write(b, span[0], part)
		r.Expect(b, span[0], part)
	}
	r.Expect(b, 0, want)
}

func fills(r *Rig) {
	want := noise(1, 1<<16)
	b := r.Upload(want)
	for _, c := range []struct {
		offset, count int
		pattern       []byte
	}{
		{3, 1001, []byte{0xa1}},
		{2002, 777, []byte{0xb1, 0xb2}},
		{4004, 3333, []byte{0xc1, 0xc2, 0xc3, 0xc4}},
		{len(want) - 4, 1, []byte{1, 0, 0x80, 0x7f}}, // a signalling NaN
	} {
		pattern := slices.Clone(c.pattern)
		r.Check(r.Stream.Fill(b, c.offset, c.count*len(pattern), pattern))
		clear(pattern)
		copy(want[c.offset:], bytes.Repeat(c.pattern, c.count))
	}
	r.Expect(b, 0, want)
}

// Copies tests copies of rows, between buffers and within one.
func Copies(r *Rig) {
	const size = 10_000
	for _, c := range []struct {
		name                    string
		same                    bool
		dst, dstPitch           int
		src, srcPitch, w, nRows int
	}{
		{"one row", false, 3, 0, 11, 0, 9001, 1},
		{"one row within a buffer", true, 5001, 0, 1, 0, 4999, 1},
		{"odd pitches", false, 5, 101, 250, 37, 33, 90},
		{"rows that touch", false, 0, 100, 0, 100, 100, 100},
		{"last row at the end", false, size - 907, 100, size - 2707, 300, 7, 10},
		{"last byte at the end", false, size - 950, 100, size - 2799, 300, 50, 10},
		{"rows that cross a pitch", false, 90, 100, 195, 200, 50, 10},
		{"interleaved", true, 50, 100, 0, 100, 50, 100},
		{"interleaved across a pitch", true, 130, 100, 80, 100, 50, 90},
		{"disjoint, across a pitch", true, 236, 40, 0, 40, 16, 6},
		{"disjoint, the source across a pitch", true, 0, 40, 236, 40, 16, 6},
		{"two pitches within a buffer", true, 5000, 70, 0, 30, 30, 70},
	} {
		r.Sub(c.name, func(r *Rig) {
			from, want := noise(1, size), noise(2, size)
			dst := r.Upload(want)
			src := dst
			if c.same {
				from = slices.Clone(want)
			} else {
				src = r.Upload(from)
			}
			for row := range c.nRows {
				copy(want[c.dst+row*c.dstPitch:], from[c.src+row*c.srcPitch:][:c.w])
			}
			r.Check(r.Stream.Copy(backend.Region{Buffer: dst, Offset: c.dst, Pitch: c.dstPitch},
				backend.Region{Buffer: src, Offset: c.src, Pitch: c.srcPitch}, c.w, c.nRows))
			r.Expect(dst, 0, want)
		})
	}
}

// past4GiB fails where a size or an offset is cut to 32 bits.
func past4GiB(r *Rig) {
	const far, size, n = 1 << 32, 1<<32 + 4096, 256
	if r.Info.MaxBufferBytes < size {
		r.Skipf("a buffer has at most %d bytes", r.Info.MaxBufferBytes)
	}
	b, data := r.Alloc(size), noise(1, n)
	near := r.Upload(data)
	// lands runs work that must put want at far, and leave the buffer's start alone.
	lands := func(name string, want []byte, work func() error) {
		r.Sub(name, func(r *Rig) {
			r.Write(b, 0, make([]byte, n))
			r.Write(b, far, make([]byte, n))
			r.Check(work())
			r.Expect(b, 0, make([]byte, n))
			r.Expect(b, far, want)
		})
	}
	region := func(b backend.Buffer, offset, pitch int) backend.Region {
		return backend.Region{Buffer: b, Offset: offset, Pitch: pitch}
	}
	pinned := r.Host(n)
	copy(pinned, data)
	lands("write", data, func() error { return r.Stream.Write(b, far, pinned) })
	lands("fill", bytes.Repeat([]byte{7}, n), func() error { return r.Stream.Fill(b, far, n, []byte{7}) })
	lands("fill across", bytes.Repeat([]byte{7, 8}, n/2), func() error { return r.Stream.Fill(b, far-2, n+2, []byte{7, 8}) })
	lands("copy", data, func() error { return r.Stream.Copy(region(b, far, 0), region(near, 0, 0), n, 1) })
	lands("rectangle", data, func() error { return r.Stream.Copy(region(b, far, 16), region(near, 0, 16), 16, 16) })
	for _, rows := range []int{2, 4, 64} {
		r.Sub(fmt.Sprint(rows, " rows apart"), func(r *Rig) {
			pitch, width := far/(rows-1)+8, n/rows
			r.Check(r.Stream.Copy(region(b, 0, pitch), region(near, 0, width), width, rows))
			for row := range rows {
				r.Expect(b, row*pitch, data[row*width:][:width])
			}
			back := r.Upload(make([]byte, n))
			r.Check(r.Stream.Copy(region(back, 0, width), region(b, 0, pitch), width, rows))
			r.Expect(back, 0, data)
		})
	}

	if r.Info.Kind == backend.CPU || r.Info.MemoryBytes < 3*size {
		return // the rest touches every page
	}
	other := r.Alloc(size)
	for _, pattern := range [][]byte{{9}, {1, 2, 3, 4}} {
		r.Check(r.Stream.Fill(b, 0, size, pattern))
		r.Check(r.Stream.Copy(region(other, 0, 0), region(b, 0, 0), size, 1))
		for _, offset := range []int{0, far/2 - n/2, far - n/2, size - n} {
			r.Expect(b, offset, bytes.Repeat(pattern, n/len(pattern)))
			r.Expect(other, offset, bytes.Repeat(pattern, n/len(pattern)))
		}
	}
}

func outOfMemory(r *Rig) {
	// A driver may take the memory only at its first use.
	take := func(size int) (backend.Buffer, error) {
		b, err := r.Device.Alloc(size)
		if err != nil {
			return nil, err
		}
		if err = r.Stream.Fill(b, 0, 4, []byte{0}); err == nil {
			err = Sync(r.Stream)
		}
		if err != nil {
			r.Check(b.Close())
		}
		return b, err
	}
	if _, err := take(backend.MaxLen); !errors.Is(err, backend.ErrOutOfMemory) {
		r.Fatalf("allocating %d bytes: got %v, want out of memory", backend.MaxLen, err)
	}

	if r.Info.Kind != backend.CPU { // the host lends more than it has
		var held []backend.Buffer
		var err error
		for size := min(r.Info.MaxBufferBytes, r.Info.MemoryBytes/4); err == nil && len(held)*size <= r.Info.MemoryBytes; {
			var b backend.Buffer
			if b, err = take(size); err == nil {
				held = append(held, b)
			}
		}
		for _, b := range held {
			r.Check(b.Close())
		}
		if !errors.Is(err, backend.ErrOutOfMemory) {
			r.Fatalf("after %d large buffers: got %v, want out of memory", len(held), err)
		}
	}
	want := noise(1, 1000)
	r.Expect(r.Upload(want), 0, want)
}

// foreign lends a context, a stream and a buffer to a second device.
func foreign(owner *Rig) {
	want := noise(1, 1024)
	b := owner.Upload(want)
	owner.Run("guest", func(t *testing.T) {
		guest := Open(t, owner.Backend, owner.Index, backend.Options{Context: owner.Device.Handle()})
		if got := guest.Device.Handle(); got != owner.Device.Handle() {
			t.Fatalf("the context is %#x, want %#x", got, owner.Device.Handle())
		}
		if _, err := guest.Device.AdoptBuffer(b.Handle(), 1<<40); err == nil {
			t.Error("a buffer was adopted with more bytes than it has")
		}
		adopted, err := guest.Device.AdoptBuffer(b.Handle(), len(want))
		guest.Keep(adopted, err)
		guest.Stream, err = guest.Device.AdoptStream(owner.Stream.Handle())
		guest.Keep(guest.Stream, err)

		guest.Expect(adopted, 0, want)
		want = noise(2, len(want))
		guest.Write(adopted, 0, want)
	})
	owner.Expect(b, 0, want) // all three have outlived the guest
}
