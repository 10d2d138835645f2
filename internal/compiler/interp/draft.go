package interp

import (
	"cmp"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/lockstep-go/lockstep/internal/compiler/exec"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// An extent is memory that a launch can change: a buffer that the kernel writes,
// with all the arguments that overlap it. Places in it count from an address
// that is a multiple of 8, so no access straddles a page.
type extent struct {
	mem     []byte
	skew    int   // the place of mem[0]
	grain   int   // log2 of the bytes that a cell covers: those of the narrowest access
	objects []int // the buffers in it
	printed bool  // it is the print buffer, which the host puts in order
}

// A home says where in a launch's extents a buffer starts.
type home struct {
	extent int // or -1
	place  int
}

func address(b []byte) int { return int(uintptr(unsafe.Pointer(unsafe.SliceData(b)))) }

// findExtents returns the extents of a launch, and the homes of the kernel's objects.
func (c *checker) findExtents(l *exec.Launch) (extents []extent, homes []home) {
	var buffers []int
	objects := make([][]byte, len(c.kernel.Objects))
	for i, o := range c.kernel.Objects {
		if o.Space == ir.Buffer && c.narrowest[i] > 0 {
			if objects[i] = bufferOf(l, o); objects[i] != nil {
				buffers = append(buffers, i)
			}
		}
	}
	slices.SortStableFunc(buffers, func(a, b int) int { return cmp.Compare(address(objects[a]), address(objects[b])) })

	var all []extent
	for _, i := range buffers {
		mem := objects[i]
		if n := len(all) - 1; n < 0 || address(mem) >= address(all[n].mem)+len(all[n].mem) {
			all = append(all, extent{mem: mem, skew: address(mem) % 8, grain: 3, printed: c.kernel.Objects[i].Offset == c.printOffset()})
		}
		s := &all[len(all)-1]
		s.mem = unsafe.Slice(&s.mem[0], max(len(s.mem), address(mem)+len(mem)-address(s.mem)))
		s.grain, s.objects = min(s.grain, grainOf(c.narrowest[i])), append(s.objects, i)
	}
	extents = slices.DeleteFunc(all, func(s extent) bool {
		return !slices.ContainsFunc(s.objects, func(i int) bool { return c.written[i] })
	})
	// Reports must not depend on where memory happens to lie.
	slices.SortFunc(extents, func(a, b extent) int { return cmp.Compare(slices.Min(a.objects), slices.Min(b.objects)) })

	homes = slices.Repeat([]home{{extent: -1}}, len(objects))
	for n, s := range extents {
		for _, i := range s.objects {
			homes[i] = home{n, s.skew + address(objects[i]) - address(s.mem)}
		}
	}
	return extents, homes
}

// printOffset returns the print buffer's place in the argument block, or -1.
func (c *checker) printOffset() int {
	if len(c.kernel.Prints) == 0 {
		return -1
	}
	return c.kernel.Params[len(c.kernel.Params)-1].Offset
}

const pageSize = 1024

// A draft is one run's version of an extent. Pages are copied when first touched,
// so a run costs what it touches, and leaves the extent as it was for the next.
type draft struct {
	*extent
	pages []atomic.Pointer[page]
}

// A page is some memory and its history.
type page struct {
	data  []byte
	cells []atomic.Uint64
	grain int // as in an extent
}

func newPage(size, grain int) *page {
	size = (size + 7) &^ 7 // so that it is aligned
	return &page{make([]byte, size), make([]atomic.Uint64, size>>grain), grain}
}

// note adds an access to the history of a byte, and returns what it met, as
// [cell.after] does.
func (p *page) note(at int, now *clock, me stamp, u use) use {
	for history := &p.cells[at>>p.grain]; ; {
		old := history.Load()
		if next, met := cell(old).after(now, me, u); next == cell(old) || history.CompareAndSwap(old, uint64(next)) {
			return met
		}
	}
}

func newDraft(s *extent) *draft {
	return &draft{extent: s, pages: make([]atomic.Pointer[page], (s.skew+len(s.mem)+pageSize-1)/pageSize)}
}

// original returns what the extent has of page n, and where in the page that starts.
func (s *extent) original(n int) (mem []byte, at int) {
	lo := n*pageSize - s.skew
	return s.mem[max(lo, 0):min(lo+pageSize, len(s.mem))], max(-lo, 0)
}

func (d *draft) page(n int) *page {
	if p := d.pages[n].Load(); p != nil {
		return p
	}
	mem, at := d.original(n)
	p := newPage(at+len(mem), d.grain)
	copy(p.data[at:], mem)
	d.pages[n].CompareAndSwap(nil, p)
	return d.pages[n].Load()
}

// content returns page n's part of the extent, as the run has left it.
func (d *draft) content(n int) []byte {
	mem, at := d.original(n)
	if p := d.pages[n].Load(); p != nil {
		return p.data[at:][:len(mem)]
	}
	return mem
}

// wrote reports whether the run has written a byte of page n.
func (d *draft) wrote(n, at int) bool {
	p := d.pages[n].Load()
	return p != nil && cell(p.cells[at>>d.grain].Load()).ever() > reading
}

// difference returns the first place where two drafts of an extent differ, or -1. It skips
// the bytes that neither run wrote, which another stream may have changed in between.
func (d *draft) difference(other *draft) int {
	for n := range d.pages {
		if a, b := d.content(n), other.content(n); &a[0] != &b[0] && string(a) != string(b) {
			_, at := d.original(n)
			for i := range a {
				if a[i] != b[i] && (d.wrote(n, at+i) || other.wrote(n, at+i)) {
					return n*pageSize + at + i
				}
			}
		}
	}
	return -1
}

// commit copies to the extent what the run wrote, and no more, since another
// stream may be at work on the rest.
func (d *draft) commit() {
	for n := range d.pages {
		p := d.pages[n].Load()
		if p == nil {
			continue
		}
		mem, at := d.original(n)
		for i := range p.cells {
			if cell(p.cells[i].Load()).ever() > reading {
				copy(mem[i<<d.grain-at:], p.data[i<<d.grain:][:1<<d.grain])
			}
		}
	}
}
