package lir

import (
	"fmt"
	"strings"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// String returns a dump of f, at any stage. Package listing prints allocated code for users.
func (f *Func) String() string {
	var s strings.Builder
	for _, b := range f.Blocks {
		fmt.Fprintf(&s, "b%d(%s): %s\n", b.Index, list(b.Params), b.Heat)
		for _, in := range b.Instrs {
			fmt.Fprintf(&s, "\t%s\n", in.describe())
		}
		fmt.Fprintf(&s, "\t%s", b.End.describe())
		for _, to := range b.Succs {
			if to != nil {
				fmt.Fprintf(&s, " b%d(%s)", to.Index, list(b.Outs))
			}
		}
		s.WriteByte('\n')
	}
	return s.String()
}

// String returns in as an operand.
func (in *Instr) String() string {
	switch {
	case in == nil:
		return "_"
	case in.IsConst():
		return fmt.Sprint(in.Imm)
	case in.Op == Frame:
		return "frame"
	case in.Loc.Kind == Register:
		return fmt.Sprintf("v%d:r%d", in.ID, in.Loc.N)
	default:
		return fmt.Sprintf("v%d", in.ID)
	}
}

func (in *Instr) describe() string {
	s := Name(in.Op)
	if in.Type != Void {
		s = fmt.Sprintf("%v = %s.%v", in, s, in.Type)
	}
	if in.Cond != 0 {
		s += " " + in.Cond.String()
	}
	if in.Mem != ir.NoMem {
		s += fmt.Sprintf(" %v<<%d", in.Mem, in.Shift)
	}
	args := in.Args[:]
	for len(args) > 0 && args[len(args)-1] == nil {
		args = args[:len(args)-1]
	}
	if len(args) > 0 {
		s += " " + list(args)
	}
	if in.Imm != 0 {
		s += fmt.Sprintf(" #%d", in.Imm)
	}
	if in.Data != "" {
		s += fmt.Sprint(" ", in.Words())
	}
	return s
}

func list(values []*Instr) string { return strings.Trim(fmt.Sprint(values), "[]") }
