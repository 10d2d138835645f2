package ptx

import (
	"strings"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// vector returns the operand that is a list of 32-bit registers.
func vector(words ...string) string { return "{" + strings.Join(words, ", ") + "}" }

func wordsOf(vector string) []string { return strings.Split(strings.Trim(vector, "{}"), ", ") }

// holding returns the operand for the first words, as many as a t takes.
func holding(t ir.Type, words []string) string {
	if t.Bits() == 64 {
		return vector(words[:2]...)
	}
	return words[0]
}

func (p *printer) pack(v *ir.Value) string {
	packed := p.register(v.Type)
	words := wordsOf(packed)
	for _, a := range v.Args {
		p.emit(sized("mov.b#", a.Type), holding(a.Type, words), p.temp(a.Type, "mov."+classes[a.Type].typ, p.operand(a)))
		words = words[a.Type.Bits()/32:]
	}
	return packed
}

func (p *printer) extract(v *ir.Value) string {
	return p.temp(v.Type, sized("mov.b#", v.Type), holding(v.Type, wordsOf(p.operand(v.Args[0]))[v.Imm:]))
}
