package clc

import (
	"fmt"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/spell"
)

// check prints a Check. If it fails, the thread skips all further stretches.
func (p *printer) check(v *ir.Value) {
	leave := p.goTo(p.skip)
	if !p.last {
		leave = fmt.Sprintf("at = %d; %s", nowhere, leave)
	}
	p.line("if (!%s) { fault = %d; %s } %s", p.operand(v.Args[0]).term(), v.Imm+1, leave, spell.Site(p.k.Sites[v.Imm]))
}

// faults prints the end of a kernel, where a thread that has faulted says so.
func (p *printer) faults() {
	if p.target.Has&backend.Atomic64 != 0 {
		p.include("atomic64", "record", "key_atomic")
	} else {
		p.include("record", "key_locked")
	}
	p.text.WriteString("\n")
	p.line("if (fault) {")
	p.line("\tvolatile global fault_record *const r = (global fault_record *)record + (%s - 1);", cast("uint", field(backend.BlockLaunch)))
	p.line("\tconst ulong width = %s, height = %s;", p.extent(0), p.extent(1))
	p.line("\tconst ulong key = ~((x + width * (y + height * z)) << %d | (fault - 1));", backend.SiteBits)
	p.line("\tif (claim_record(r, key, %s, width, height))", cast("uint", field(backend.BlockLaunch)))
	p.line("\t\traise_key(r, key);")
	p.line("}")
}

// extent returns the number of threads that run along an axis.
func (p *printer) extent(axis int) expr {
	if side := p.k.Group[axis]; side > 1 {
		return compound("(%s + %d) / %[3]d * %[3]d", p.gridSize(axis), side-1, side)
	}
	return p.gridSize(axis)
}
