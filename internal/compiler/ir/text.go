package ir

import (
	"slices"

	"github.com/lockstep-go/lockstep/backend"
)

// This file holds the words that the printer and the parser share.

// An attribute is a word on a line of the header, for a field that is not zero.
// The field's numbers follow it.
type attribute struct {
	word    string
	flag    *bool
	numbers []*int
}

func flag(word string, field *bool) attribute       { return attribute{word: word, flag: field} }
func numbers(word string, fields ...*int) attribute { return attribute{word: word, numbers: fields} }

func (a attribute) isSet() bool {
	return a.flag != nil && *a.flag || slices.ContainsFunc(a.numbers, func(n *int) bool { return *n != 0 })
}

func (k *Kernel) attributes() []attribute {
	return []attribute{
		flag("groups", &k.UsesGroups), flag("subgroups", &k.UsesSubgroups), flag("diverge", &k.SubgroupsDiverge),
		numbers("shape", &k.Group[0], &k.Group[1], &k.Group[2]), numbers("registers", &k.Registers),
		flag("small", &k.Small), numbers("coarsening", &k.Coarsening), numbers("tile", &k.TileWidth), numbers("axes", &k.TileAxes),
		flag("serial", &k.Serial),
	}
}

func (o *Object) attributes() []attribute {
	return []attribute{numbers("size", &o.Size), numbers("stride", &o.Stride), numbers("at", &o.Offset), flag("disjoint", &o.Disjoint)}
}

func paramAttributes(p *backend.Param) []attribute {
	if p.Buffer { // its object has the rest
		return []attribute{flag("reads", &p.Reads), flag("writes", &p.Writes), numbers("rank", &p.Rank)}
	}
	return []attribute{numbers("size", &p.Size), numbers("at", &p.Offset)}
}

var (
	axisNames    = []string{"x", "y", "z"}
	barrierNames = []string{Fence: "fence", FaultCheck: "faultcheck", Fence | FaultCheck: "fence+faultcheck"}
)
