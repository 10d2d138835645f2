package lower

import (
	"cmp"
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
)

// splitObjects is scalar replacement of aggregates, for the variables that hold
// references and stay in memory because an array in them is indexed at run time. It
// cuts each into the pieces that no access crosses. Otherwise every slice in a
// struct might be any other, and a write through one would count against all.
func splitObjects(k *ir.Kernel) *ir.Kernel {
	objects := objectsToSplit(k)
	if len(objects) == 0 {
		return k
	}
	f := footprints{bounds: analysis.Ranges(k), limits: map[*ir.Value]int64{}, wanted: objects, of: map[*ir.Object][]footprint{}}
	f.region(k.Body)

	pieces, pieceOf := map[*ir.Object][]*piece{}, map[*ir.Value]*piece{}
	nextID := slices.MaxFunc(k.Objects, func(a, b *ir.Object) int { return cmp.Compare(a.ID, b.ID) }).ID + 1
	var added []*ir.Object
	for _, o := range k.Objects {
		slices.SortStableFunc(f.of[o], func(a, b footprint) int { return cmp.Compare(a.start, b.start) })
		var last *piece
		for _, a := range f.of[o] {
			if last == nil || a.start >= last.start+last.Size {
				last = &piece{&ir.Object{ID: nextID + len(added), Space: ir.Private, Name: o.Name, Pos: o.Pos}, a.start &^ 7}
				pieces[o], added = append(pieces[o], last), append(added, last.Object)
			}
			pieceOf[a.access], last.Size = last, max(last.Size, a.end-last.start)
		}
	}
	out := ir.Rewrite(k, func(c *ir.Copier, v *ir.Value) bool {
		switch p := pieceOf[v]; {
		case p != nil:
			args := c.GetAll(v.Args)
			args[0] = c.OpInt(ir.Add, args[0], -int64(p.start))
			c.Set(v, c.Emit(ir.Value{Op: v.Op, Type: v.Type, Mem: v.Mem, Obj: p.Object, Args: args}))
		case v.Op == ir.Declare && objects[v.Obj]:
			for _, p := range pieces[v.Obj] {
				c.Emit(ir.Value{Op: ir.Declare, Obj: p.Object})
			}
		default:
			return false
		}
		return true
	})
	out.Objects = append(out.Objects, added...)
	return passes.Mem2Reg(out)
}

// A piece is a new object for the bytes of an old one from start on.
type piece struct {
	*ir.Object
	start int
}

// objectsToSplit returns the private objects that hold a reference, and that no
// reference names.
func objectsToSplit(k *ir.Kernel) map[*ir.Object]bool {
	objects, escaped := map[*ir.Object]bool{}, []*ir.Object(nil)
	k.Body.Walk(func(v *ir.Value) {
		if v.Mem == ir.MemRef && v.Obj != nil && v.Obj.Space == ir.Private {
			objects[v.Obj] = true
		}
		for _, a := range v.Args {
			if a.Op == ir.Const && a.Obj != nil {
				escaped = append(escaped, a.Obj)
			}
		}
	})
	for _, o := range escaped {
		delete(objects, o)
	}
	return objects
}

// A footprint is the bytes that an access may touch.
type footprint struct {
	access     *ir.Value
	start, end int
}

// footprints finds those of the accesses to some objects.
type footprints struct {
	bounds *analysis.Bounds
	limits map[*ir.Value]int64 // of the indexes that have passed a bounds check on the way
	wanted map[*ir.Object]bool
	of     map[*ir.Object][]footprint
}

func (f *footprints) region(r ir.Region) {
	var checked []*ir.Value
	for _, v := range r {
		switch {
		case v.Construct != nil:
			f.region(v.Body)
			f.region(v.Else)
		case v.Op == ir.Check && v.Args[0].Op == ir.LtU:
			index, n := v.Args[0].Args[0], f.bounds.Of(v.Args[0].Args[1])
			if _, known := f.limits[index]; !known && n.Lo >= 0 && n.Hi > 0 {
				f.limits[index], checked = n.Hi, append(checked, index)
			}
		case v.Op.IsAccess() && f.wanted[v.Obj]:
			const depth = 8
			offsets, last := f.rangeOf(v.Args[0], depth), int64(max(v.Obj.Size-v.Mem.Size(), 0))
			start := min(max(offsets.Lo, 0), last) // an access outside its object is never reached
			end := min(max(offsets.Hi, start), last) + int64(v.Mem.Size())
			f.of[v.Obj] = append(f.of[v.Obj], footprint{v, int(start), int(end)})
		}
	}
	for _, index := range checked {
		delete(f.limits, index)
	}
}

// rangeOf returns the range of an offset. Unlike range analysis, it learns from the
// checks that come after the offset is computed.
func (f *footprints) rangeOf(v *ir.Value, depth int) analysis.Range {
	r := f.bounds.Of(v)
	if n, ok := f.limits[v]; ok {
		r = r.Meet(analysis.Range{Hi: n - 1})
	}
	if depth > 0 && (v.Op == ir.Add || v.Op == ir.Mul) {
		r = r.Meet(analysis.Arithmetic(v.Op, v.Type, f.rangeOf(v.Args[0], depth-1), f.rangeOf(v.Args[1], depth-1)))
	}
	return r
}
