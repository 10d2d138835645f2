package ptx

import (
	"strconv"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/spell"
)

func siteLabel(site uint64) string { return "$site" + strconv.FormatUint(site, 10) }

// check prints a Check: one branch, to code that stands after the kernel's own.
func (p *printer) check(v *ir.Value) {
	if !p.seen[v.Imm] {
		p.seen[v.Imm], p.sites = true, append(p.sites, v.Imm)
	}
	p.emit("@!"+p.operand(v.Args[0])+" bra", siteLabel(v.Imm))
}

// faults prints where failed checks lead: the thread fills in the fault record
// and ends. It works out its position anew, to hold no registers until then.
func (p *printer) faults() {
	if len(p.sites) == 0 {
		return
	}
	p.text.WriteString("\n")
	site := p.register(ir.I32)
	for _, s := range p.sites {
		p.text.WriteString(siteLabel(s) + ": " + spell.Site(p.k.Sites[s]) + "\n")
		p.emit("mov.u32", site, strconv.FormatUint(s, 10))
		p.emit("bra", "$fault")
	}
	p.label("$fault")
	width, height := p.extent(0), p.extent(1)
	thread := p.temp(ir.I64, "mad.lo.s64", p.temp(ir.I64, "mad.lo.s64", p.position(2), height, p.position(1)), width, p.position(0))
	key := p.temp(ir.I64, "shl.b64", thread, strconv.Itoa(backend.SiteBits))
	p.emit("or.b64", key, key, p.temp(ir.I64, "cvt.u64.u32", site))
	p.emit("not.b64", key, key)

	// When a whole grid faults, nearly all of it ends here instead of queueing for atomics.
	record := p.pointer("record")
	p.emit("@" + p.temp(ir.Bool, "setp.le.u64", key, p.temp(ir.I64, "ld.volatile.global.u64", at(record, backend.FaultKey))) + " ret")

	launch := p.temp(ir.I32, "ld.param.u32", at("args", backend.BlockLaunch))
	owner := p.temp(ir.I32, "atom.global.cas.b32", at(record, backend.FaultLaunch), "0", launch)
	p.emit("@" + p.temp(ir.Bool, "setp.ne.and.u32", owner, launch, p.temp(ir.Bool, "setp.ne.u32", owner, "0")) + " ret")
	p.emit("st.global.u32", at(record, backend.FaultKernel), p.temp(ir.I32, "ld.param.u32", at("args", backend.BlockKernel)))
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
