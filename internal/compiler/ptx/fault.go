package ptx

import (
	"slices"
	"strconv"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/spell"
)

// A check is a predicate that must hold, or else the thread faults at a site.
type check struct {
	holds string
	site  uint64
}

// An exit is where a thread goes if one of some checks fails.
type exit struct {
	label  string
	checks []check
}

// maxWaiting bounds the checks that share a branch. A thread has seven predicates.
const maxWaiting = 4

// check notes a Check. Harmless code may follow before it is settled.
func (p *printer) check(v *ir.Value) {
	if p.waiting = append(p.waiting, check{p.operand(v.Args[0]), v.Imm}); len(p.waiting) == maxWaiting {
		p.settle()
	}
}

// settle prints one branch for the waiting checks, to code that stands after the
// kernel's own.
func (p *printer) settle() {
	if len(p.waiting) == 0 {
		return
	}
	all := p.waiting[0].holds
	for _, c := range p.waiting[1:] {
		all = p.temp(ir.Bool, "and.pred", all, c.holds)
	}
	e := exit{p.newLabel("failed"), p.waiting}
	p.emit("@!"+all+" bra", e.label)
	p.exits, p.waiting = append(p.exits, e), nil
}

// faults prints where failed checks lead: the thread fills in the fault record
// and ends. It works out its position anew, to hold no registers until then.
func (p *printer) faults() {
	if len(p.exits) == 0 {
		return
	}
	p.text.WriteString("\n")
	site := p.register(ir.I32)
	for _, e := range p.exits {
		p.label(e.label)
		for i, c := range slices.Backward(e.checks) { // so that the first to fail counts
			p.text.WriteString("\t" + spell.Site(p.k.Sites[c.site]) + "\n")
			if number := strconv.FormatUint(c.site, 10); i == len(e.checks)-1 {
				p.emit("mov.u32", site, number)
			} else {
				p.emit("selp.b32", site, site, number, c.holds)
			}
		}
		p.emit("bra", "$fault")
	}
	p.label("$fault")
	width, height := p.extent(0), p.extent(1)
	x, y, z := p.extended(p.position(0)), p.extended(p.position(1)), p.extended(p.position(2))
	thread := p.temp(ir.I64, "mad.lo.s64", p.temp(ir.I64, "mad.lo.s64", z, height, y), width, x)
	key := p.temp(ir.I64, "shl.b64", thread, strconv.Itoa(backend.SiteBits))
	p.emit("or.b64", key, key, p.temp(ir.I64, "cvt.u64.u32", site))
	p.emit("not.b64", key, key)

	// When a whole grid faults, nearly all of it ends here instead of queueing for atomics.
	launch := p.temp(ir.I32, "ld.param.u32", at("args", backend.BlockLaunch))
	record := p.temp(ir.I64, "mad.wide.u32", p.temp(ir.I32, "sub.u32", launch, "1"), strconv.Itoa(backend.FaultSize), p.pointer("record"))
	p.emit("@" + p.temp(ir.Bool, "setp.le.u64", key, p.temp(ir.I64, "ld.volatile.global.u64", at(record, backend.FaultKey))) + " ret")

	p.emit("st.global.u32", at(record, backend.FaultLaunch), launch)
	p.emit("st.global.u64", at(record, backend.FaultWidth), width)
	p.emit("st.global.u64", at(record, backend.FaultHeight), height)
	p.emit("red.global.max.u64", at(record, backend.FaultKey), key)
	p.emit("ret")
}

// extent returns the number of threads that run along an axis.
func (p *printer) extent(axis int) string {
	size, side := p.word(backend.BlockGrid+8*axis), p.k.Group[axis]
	if side > 1 {
		p.emit("add.s64", size, size, strconv.Itoa(side-1))
		p.emit("sub.s64", size, size, p.temp(ir.I64, "rem.u64", size, strconv.Itoa(side)))
	}
	return size
}
