package gpu

import (
	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes/opt"
)

// groupFields loads the fields of a small struct together, where the first of them is needed.
// A thread that walks a list then waits once for each node. The fields that only a branch
// needs come along if one access can fetch the whole element.
//
// It only adds loads, of an element that is known to exist. [opt.ReuseLoads] lets them stand
// for the later ones where no write comes between, and drops the rest.
func groupFields(k *ir.Kernel) *ir.Kernel {
	g := fieldGrouper{k: k, first: map[element]*ir.Value{}, later: map[*ir.Value][]*ir.Value{}}
	if g.find(k.Body); len(g.later) == 0 {
		return k
	}
	return opt.ReuseLoads(ir.Rewrite(k, func(c *ir.Copier, v *ir.Value) bool {
		c.Copy(v)
		for _, load := range g.later[v] {
			start, at := splitConstant(load.Args[0])
			c.Emit(ir.Value{Op: ir.Load, Type: load.Type, Mem: load.Mem, Obj: load.Obj, Args: []*ir.Value{c.OpInt(ir.Add, c.Get(start), at)}})
		}
		return true
	}))
}

// An element identifies one of a buffer's, by a byte offset and a constant number of elements past that.
type element struct {
	obj   *ir.Object
	start *ir.Value
	past  int64
}

type fieldGrouper struct {
	k      *ir.Kernel
	bounds *analysis.Bounds          // made when first needed
	first  map[element]*ir.Value     // the visible loads
	later  map[*ir.Value][]*ir.Value // by first load
}

func (g *fieldGrouper) find(r ir.Region) {
	here := map[element]bool{}
	for _, v := range r {
		if v.Construct != nil {
			g.find(v.Body)
			g.find(v.Else)
		}
		switch e, ok := g.elementOf(v); {
		case !ok:
		case g.first[e] == nil:
			g.first[e], here[e] = v, true
		case here[e] || widest%e.obj.Size == 0:
			g.later[g.first[e]] = append(g.later[g.first[e]], v)
		}
	}
	for e := range here {
		delete(g.first, e)
	}
}

// elementOf returns the element of which v loads a field, if it is a small one.
func (g *fieldGrouper) elementOf(v *ir.Value) (element, bool) {
	if v.Op != ir.Load || v.Obj.Space != ir.Buffer || v.Obj.Size > widest || v.Mem.Size() >= v.Obj.Size {
		return element{}, false
	}
	start, at := splitConstant(v.Args[0])
	size := int64(v.Obj.Size)
	if at < 0 || !start.IsWithConst(ir.Mul) || start.Args[1].Int()%size != 0 {
		return element{}, false
	}
	if g.bounds == nil {
		g.bounds = analysis.Ranges(g.k)
	}
	// A product that wraps stays a multiple only of a power of two.
	return element{v.Obj, start, at / size}, widest%size == 0 || g.bounds.Of(start) != analysis.Full(ir.I64)
}

func splitConstant(offset *ir.Value) (*ir.Value, int64) {
	if offset.IsWithConst(ir.Add) {
		return offset.Args[0], offset.Args[1].Int()
	}
	return offset, 0
}
