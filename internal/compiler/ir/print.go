package ir

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/lockstep-go/lockstep/backend"
)

// String returns k in the form that [Parse] reads, with values numbered in
// program order.
func (k *Kernel) String() string {
	p := printer{k: k, names: map[*Value]string{}}
	p.header()
	p.region(k.Body, 0)
	p.WriteString("\n")
	return p.String()
}

func (o *Object) String() string { return word(fmt.Sprintf("%s#%d", o.Name, o.ID)) }

var plainWord = regexp.MustCompile(`^[\pL\pN_#.:\[\]-]+$`)

// word returns s as one word of the text, in quotes if it needs them.
func word(s string) string {
	if plainWord.MatchString(s) {
		return s
	}
	return strconv.Quote(s)
}

type printer struct {
	strings.Builder
	k              *Kernel
	names          map[*Value]string
	values, labels int
}

func (p *printer) header() {
	p.WriteString("kernel " + word(p.k.Name))
	p.attributes(p.k.attributes())
	for _, o := range p.k.Objects {
		fmt.Fprintf(p, "\n  %s %s", o.Space, o)
		p.attributes(o.attributes())
		if o.Space == Buffer {
			if i := p.k.ParamIndex(o); i >= 0 {
				p.attributes(paramAttributes(&p.k.Params[i]))
			}
		}
		if len(o.Data) > 0 {
			fmt.Fprintf(p, " data %x", o.Data)
		}
	}
	for _, param := range p.k.Params {
		if !param.Buffer {
			p.WriteString("\n  param " + word(param.Name))
			p.attributes(paramAttributes(&param))
		}
	}
	p.WriteString("\n")
}

func (p *printer) attributes(list []attribute) {
	for _, a := range list {
		if a.isSet() {
			p.WriteString(" " + a.word)
			for _, n := range a.numbers {
				fmt.Fprintf(p, " %d", *n)
			}
		}
	}
}

func (p *printer) region(r Region, depth int) {
	p.WriteString("{\n")
	for _, v := range r {
		p.WriteString(strings.Repeat("  ", depth+1))
		if v.Construct != nil {
			p.construct(v, depth+1)
		} else {
			p.instruction(v)
		}
		p.WriteString("\n")
	}
	p.WriteString(strings.Repeat("  ", depth) + "}")
}

func (p *printer) construct(v *Value, depth int) {
	p.names[v] = "L" + strconv.Itoa(p.labels)
	p.labels++
	p.define(v.Results...)
	fmt.Fprintf(p, "%s %s ", v.Op, p.names[v])
	if v.NoUnroll {
		p.WriteString("nounroll ")
	}
	if v.Parallel {
		p.WriteString("parallel ")
	}
	p.define(v.Params...)
	if len(v.Args) > 0 {
		p.WriteString(p.list(v.Args) + " ")
	}
	p.region(v.Body, depth)
	if v.Op == If && (len(v.Else) > 1 || v.Else.Jump().Target != v || v.Else.Jump().Op != Break || len(v.Results) > 0) {
		p.WriteString(" else ")
		p.region(v.Else, depth)
	}
}

func (p *printer) instruction(v *Value) {
	if v.Type != Void {
		p.define(v)
	}
	p.WriteString(v.Op.String())
	if v.Mem != NoMem {
		p.WriteString("." + v.Mem.String())
	}
	switch v.Op.Imm() {
	case ImmAxis:
		p.WriteString("." + axisNames[v.Imm])
	case ImmRoutine:
		p.WriteString(" " + v.Callee().String())
	case ImmBarrier:
		p.WriteString(strings.TrimRight(" "+barrierNames[v.Imm], " "))
	case ImmOffset, ImmWord, ImmElement, ImmNumber:
		fmt.Fprintf(p, " %d", v.Imm)
	}
	if v.Obj != nil {
		p.WriteString(" " + v.Obj.String())
	}
	if v.Target != nil {
		p.WriteString(" " + p.names[v.Target])
	}
	if len(v.Args) > 0 {
		p.WriteString(" " + p.list(v.Args))
	}
	if v.Op.Imm() == ImmSite {
		site := p.k.Sites[v.Imm]
		fmt.Fprintf(p, " else %q", site.Cause)
		if site.Position != (backend.Position{}) {
			p.WriteString(" at " + word(site.String()))
		}
	}
}

func (p *printer) define(values ...*Value) {
	for i, v := range values {
		p.names[v] = "v" + strconv.Itoa(p.values)
		p.values++
		after := ", "
		if i == len(values)-1 {
			after = " = "
		}
		fmt.Fprintf(p, "%s:%s%s", p.names[v], v.Type, after)
	}
}

func (p *printer) list(values []*Value) string {
	names := make([]string, len(values))
	for i, v := range values {
		if names[i] = p.names[v]; v.Op == Const {
			names[i] = constString(v)
		}
	}
	return strings.Join(names, ", ")
}

func constString(v *Value) string {
	switch {
	case v.Type == Bool:
		return strconv.FormatBool(v.Imm != 0)
	case v.Type == I64:
		return strconv.FormatInt(v.Int(), 10)
	case v.Obj != nil:
		return "&" + v.Obj.String()
	case v.Type == Ref:
		return "nil"
	case !v.Type.IsFloat():
		return fmt.Sprintf("%d:%s", v.Int(), v.Type)
	case math.IsNaN(v.Float()):
		return fmt.Sprintf("%#x:%s", v.Imm, v.Type)
	default:
		return strconv.FormatFloat(v.Float(), 'g', -1, v.Type.Bits()) + ":" + v.Type.String()
	}
}
