package ir

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// String returns k as text, with values numbered in program order.
func (k *Kernel) String() string {
	p := printer{k: k, names: map[*Value]string{}}
	fmt.Fprintf(&p, "kernel %s", k.Name)
	if k.Group != [3]int{} {
		fmt.Fprintf(&p, " group %v", k.Group)
	}
	p.WriteString("\n")
	for _, o := range k.Objects {
		fmt.Fprintf(&p, "  %s %s, size %d\n", o.Space, o, o.Size)
	}
	p.region(k.Body, 0)
	p.WriteString("\n")
	return p.String()
}

func (o *Object) String() string { return fmt.Sprintf("%s#%d", o.Name, o.ID) }

type printer struct {
	strings.Builder
	k              *Kernel
	names          map[*Value]string
	values, labels int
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
	switch {
	case v.Obj != nil:
		p.WriteString(" " + v.Obj.String())
	case v.Target != nil:
		p.WriteString(" " + p.names[v.Target])
	case v.Op.Imm() == ImmOffset || v.Op.Imm() == ImmWord || v.Op.Imm() == ImmNumber:
		fmt.Fprintf(p, " %d", v.Imm)
	case v.Op.IsCoordinate():
		fmt.Fprintf(p, ".%c", "xyz"[v.Imm])
	case v.Op == Barrier:
		p.WriteString([]string{"", " fence", " faultcheck", " fence faultcheck"}[v.Imm])
	}
	if len(v.Args) > 0 {
		p.WriteString(" " + p.list(v.Args))
	}
	if v.Op == Check {
		site := p.k.Sites[v.Imm]
		fmt.Fprintf(p, " else %q at %s", site.Cause, site.Position)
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
	case v.Type == F32:
		return fmt.Sprint(math.Float32frombits(uint32(v.Imm)))
	case v.Type == F64:
		return fmt.Sprint(math.Float64frombits(v.Imm))
	case v.Obj != nil:
		return "&" + v.Obj.String()
	case v.Type == Ref:
		return "nil"
	default:
		return strconv.FormatInt(v.Int(), 10)
	}
}
