package transfer

import (
	"bytes"

	"github.com/lockstep-go/lockstep/internal/runtime/memory"
	"github.com/lockstep-go/lockstep/internal/runtime/ordering"
	"github.com/lockstep-go/lockstep/internal/runtime/queue"
)

// Copy queues the copy c, whose views reach from the start of its first row to the
// end of its last, and may overlap.
func Copy(h queue.Handle, c queue.Copy) error {
	if c.Dst.Overlaps(c.Src) {
		spare := new(memory.View)
		if err := h.Alloc(spare, c.Width*c.Rows); err != nil {
			return err
		}
		defer spare.Close()
		out := c
		out.Dst, out.DstPitch = spare, c.Width
		if err := copyApart(h, out, queue.Writes|queue.Renews); err != nil {
			return err
		}
		c.Src, c.SrcPitch = spare, c.Width
	}
	return copyApart(h, c, queue.Writes)
}

// copyApart is [Copy] for views that do not overlap. The mode is the destination's.
func copyApart(h queue.Handle, c queue.Copy, mode queue.Mode) error {
	if c.DstPitch == c.Width && c.SrcPitch == c.Width {
		c.Width, c.Rows = c.Width*c.Rows, 1
	}
	dst, src := queue.Access{View: c.Dst, Mode: mode}, queue.Access{View: c.Src, Mode: queue.Reads}
	if h.Queue.FindsRaces() {
		dst.Footprint = new(ordering.Strided(c.Width, ordering.Axis{Len: c.Rows, Stride: c.DstPitch}))
		src.Footprint = new(ordering.Strided(c.Width, ordering.Axis{Len: c.Rows, Stride: c.SrcPitch}))
	}
	return submitCopy(h, "Copy", c, dst, src)
}

// Whole returns the copy of all of src to dst, which is as long.
func Whole(dst, src *memory.View) queue.Copy {
	return queue.Copy{Dst: dst, Src: src, DstPitch: src.Size(), SrcPitch: src.Size(), Width: src.Size(), Rows: 1}
}

func submitCopy(h queue.Handle, name string, work queue.Work, dst, src queue.Access) error {
	if dst.View.Size() == 0 {
		work = nil
	}
	return h.Submit(&queue.Command{Name: name, Work: work, Accesses: []queue.Access{dst, src}})
}

var zeroWord = make([]byte, 4)

// Zero initialises a new buffer to zeros.
func Zero(h queue.Handle, dst *memory.View) error {
	if dst.Fresh() && h.Queue.Device().InHost && h.Capture == nil {
		return nil
	}
	return Fill(h, dst, zeroWord, queue.Writes|queue.Initialises)
}

// Claim stands for [Zero] where a new buffer needs no value. Other streams must still
// wait for the work that used its memory before.
func Claim(h queue.Handle, dst *memory.View) error {
	const mode = queue.Writes | queue.Initialises
	if h.Queue.FindsRaces() {
		return Fill(h, dst, []byte{0xa5}, mode)
	}
	c := &queue.Command{Name: "AllocUninitialized", Accesses: []queue.Access{{View: dst, Mode: mode}}}
	if dst.Size() > 0 {
		c.Work = queue.Nothing{}
	}
	return h.Submit(c)
}

// Fill repeats pattern over dst. Drivers repeat at most an aligned word; anything
// longer is written once and then doubled.
func Fill(h queue.Handle, dst *memory.View, pattern []byte, mode queue.Mode) error {
	c := &queue.Command{Name: "Fill", Accesses: []queue.Access{{View: dst, Mode: mode}}}
	if dst.Size() == 0 {
		return h.Submit(c)
	}
	for _, n := range [...]int{4, 2, 1} {
		if word, ok := asWord(pattern, n); ok && dst.Size()%n == 0 && dst.Aligned(n) && dst.Offset()%n == 0 {
			c.Work = queue.Fill{Dst: dst, Word: word}
			return h.Submit(c)
		}
	}

	const seedBytes = 64 << 10
	seed := bytes.Repeat(pattern, min(dst.Size()/len(pattern), 1+seedBytes/len(pattern)))
	err := Write(h, dst.Part(0, len(seed)), seed, mode)
	for done := len(seed); err == nil && done < dst.Size(); done *= 2 {
		n := min(done, dst.Size()-done)
		err = Copy(h, Whole(dst.Part(done, n), dst.Part(0, n)))
	}
	return err
}

// asWord returns n bytes that give the same as pattern when repeated, if any do.
func asWord(pattern []byte, n int) ([]byte, bool) {
	if len(pattern) < n {
		return bytes.Repeat(pattern, n/len(pattern)), n%len(pattern) == 0
	}
	uniform := bytes.Equal(pattern[1:], pattern[:len(pattern)-1])
	return pattern[:n], uniform || len(pattern)%n == 0 && bytes.Equal(pattern[n:], pattern[:len(pattern)-n])
}
