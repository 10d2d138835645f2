package interp

import (
	"cmp"
	"slices"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// search runs the launch again, up to the first access that sought accepts.
// That spares each cell from naming its accesses, for the sake of the one launch
// that needs them. It returns nil if there is none.
func (q *inquiry) search(o order, sought func(e event, met use) bool) *event {
	tr := q.newTrial(o)
	tr.sought = sought
	if tr.run(); tr.found == nil {
		return nil
	}
	return &tr.found.event
}

// explain reports an access, together with the first that it is in conflict with.
func (q *inquiry) explain(kind backend.RaceKind, o order, second event) *backend.RaceError {
	conflict, shared := writing, second.place.extent < 0
	if kind == backend.AtomicOrder {
		conflict = ordering
	}
	first := q.search(o, func(e event, _ use) bool {
		return e.place == second.place && (!shared || second.clock.owns(e.stamp)) &&
			!second.clock.orders(e.stamp, second.stamp) && e.in.use.join(second.in.use) == conflict
	})
	if first == nil { // the launch was abandoned, or another stream has changed its input
		return q.report(kind, second)
	}
	race := q.report(kind, *first, second)
	race.SameGroup = q.checker.kernel.UsesGroups && second.clock.owns(first.stamp)
	return race
}

// explainDifference reports a place where a trial's result differs from another's.
// It blames atomics on that very place if it can, and else the trial's first suspect.
func (q *inquiry) explainDifference(tr *trial, p place) *backend.RaceError {
	s := &q.extents[p.extent]
	blamed := cmp.Or(q.search(tr.order, func(e event, met use) bool {
		return met == ordering && e.place == place{p.extent, p.at >> s.grain << s.grain}
	}), tr.suspect)
	race := q.report(backend.AtomicOrder)
	if blamed != nil {
		race = q.explain(backend.AtomicOrder, tr.order, *blamed)
	}

	k := q.checker.kernel
	i := slices.IndexFunc(s.objects, func(i int) bool {
		offset := p.at - q.homes[i].place
		return q.checker.written[i] && 0 <= offset && offset < len(bufferOf(q.checked, k.Objects[i]))
	})
	object := s.objects[max(i, 0)]
	race.Result = locate(k.Objects[object], (p.at-q.homes[object].place)&-q.checker.narrowest[object])
	return race
}

func (q *inquiry) report(kind backend.RaceKind, events ...event) *backend.RaceError {
	race := &backend.RaceError{Kernel: q.checker.kernel.Name, Kind: kind}
	for _, e := range events {
		race.Accesses = append(race.Accesses, backend.Access{
			Position: q.checker.position(e.in.Pos.At), Thread: e.thread, Op: opNames[e.in.Op], Location: locate(e.in.Obj, e.offset),
		})
	}
	return race
}

func locate(o *ir.Object, offset int) backend.Location {
	stride := cmp.Or(o.Stride, o.Size)
	return backend.Location{Name: o.Name, Index: offset / stride, Offset: offset % stride}
}

var opNames = map[ir.Op]string{
	ir.Load: "read", ir.Store: "write",
	ir.AtomicAdd: "AtomicAdd", ir.AtomicAnd: "AtomicAnd", ir.AtomicOr: "AtomicOr", ir.AtomicXor: "AtomicXor",
	ir.AtomicMinS: "AtomicMin", ir.AtomicMinU: "AtomicMin", ir.AtomicMaxS: "AtomicMax", ir.AtomicMaxU: "AtomicMax",
	ir.AtomicSwap: "AtomicSwap", ir.AtomicCAS: "AtomicCompareAndSwap",
}
