package ir

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep-go/lockstep/backend"
)

// Parse reads a kernel from the text that [Kernel.String] gives, and verifies
// it. It folds nothing.
//
// A header of objects and parameters comes first, and then the body, one value
// to a line:
//
//	kernel clear
//	  buffer x#1 size 4 at 56
//	{
//	  i:i64 = global.x
//	  n:i64 = len x#1
//	  ok:bool = ltu i, n
//	  check ok else "index out of range"
//	  offset:i64 = mul i, 4
//	  store.f32 x#1 offset, 0:f32
//	  return
//	}
//
// Values and labels may have any names. A number is an I64 unless a type follows
// it, and a float in hexadecimal gives its bits. A comment runs from // to the
// end of its line.
//
// The text leaves out the positions of values, the Go types of parameters, and
// the kernel's Symbol, Prints and Needs.
func Parse(text string) (k *Kernel, err error) {
	p := parser{
		k:     &Kernel{BlockSize: backend.BlockHeaderSize},
		lines: strings.Split(text, "\n"), values: map[string]*Value{}, labels: map[string]*Value{}, objects: map[string]*Object{},
	}
	defer func() {
		switch r := recover().(type) {
		case nil:
		case syntaxError:
			k, err = nil, fmt.Errorf("ir: line %d: %s", p.line, r)
		default:
			panic(r)
		}
	}()
	p.header()
	p.k.Body = p.region()
	if p.nextLine() {
		p.fail("text follows the kernel")
	}
	if err := Verify(p.k); err != nil {
		return nil, err
	}
	return p.k, nil
}

// A syntaxError is what the parser panics with, and Parse recovers.
type syntaxError string

type parser struct {
	k     *Kernel
	lines []string
	line  int      // the number of the current line
	words []string // what is left of it

	values, labels map[string]*Value
	objects        map[string]*Object
}

func (p *parser) fail(format string, args ...any) { panic(syntaxError(fmt.Sprintf(format, args...))) }

var wordPattern = regexp.MustCompile(`//.*|&?"(?:[^"\\]|\\.)*"|[^\s,]+`)

// nextLine moves to the next line that has words, and reports whether there is one.
func (p *parser) nextLine() bool {
	if len(p.words) > 0 {
		p.fail("unexpected %s", p.words[0])
	}
	for len(p.words) == 0 && p.line < len(p.lines) {
		p.words = wordPattern.FindAllString(p.lines[p.line], -1)
		p.words = slices.DeleteFunc(p.words, func(w string) bool { return strings.HasPrefix(w, "//") })
		p.line++
	}
	return len(p.words) > 0
}

// peek returns the next word of the line, or the empty string.
func (p *parser) peek() string {
	if len(p.words) == 0 {
		return ""
	}
	return p.words[0]
}

// take consumes the next word.
func (p *parser) take() string {
	w := p.peek()
	if w == "" {
		p.fail("the line ends too early")
	}
	p.words = p.words[1:]
	return w
}

// accept consumes the next word if it is w.
func (p *parser) accept(w string) bool { return p.peek() == w && p.take() == w }

func (p *parser) expect(w string) {
	if !p.accept(w) {
		p.fail("expected %s", w)
	}
}

// text consumes a word that may be in quotes.
func (p *parser) text() string {
	w := p.take()
	if s, err := strconv.Unquote(w); err == nil {
		return s
	}
	return w
}

func (p *parser) number(w string) int {
	n, err := strconv.Atoi(w)
	if err != nil || n < 0 {
		p.fail("%s is not a natural number", w)
	}
	return n
}

// index returns the position of w among the names of some kind of thing.
func (p *parser) index(kind string, names []string, w string) int {
	i := slices.Index(names, w)
	if i < 0 {
		p.fail("unknown %s %s", kind, w)
	}
	return i
}

func lookUp[T any](p *parser, kind string, known map[string]*T, name string) *T {
	if known[name] == nil {
		p.fail("unknown %s %s", kind, name)
	}
	return known[name]
}

func (p *parser) header() {
	p.nextLine()
	p.expect("kernel")
	p.k.Name = p.text()
	p.attributes(p.k.attributes())
	for p.nextLine() && p.peek() != "{" {
		if p.accept("param") {
			param := backend.Param{Name: p.text()}
			p.attributes(paramAttributes(&param))
			p.addParam(param, param.Size)
		} else {
			p.object()
		}
	}
	slices.SortStableFunc(p.k.Params, func(a, b backend.Param) int { return cmp.Compare(a.Offset, b.Offset) })
}

func (p *parser) attributes(list []attribute) {
	for _, a := range list {
		if p.accept(a.word) {
			if a.flag != nil {
				*a.flag = true
			}
			for _, n := range a.numbers {
				*n = p.number(p.take())
			}
		}
	}
}

func (p *parser) addParam(param backend.Param, size int) {
	p.k.Params, p.k.BlockSize = append(p.k.Params, param), max(p.k.BlockSize, (param.Offset+size+7)&^7)
}

func (p *parser) object() {
	k, o := p.k, &Object{Space: Space(p.index("space", spaceNames[:], p.take()))}
	p.objects[p.peek()], k.Objects = o, append(k.Objects, o)
	name, id, _ := strings.Cut(p.text(), "#")
	o.Name, o.ID = name, p.number(id)
	p.attributes(o.attributes())
	switch o.Space {
	case Buffer:
		for _, earlier := range k.Params {
			o.Index += int(bit(earlier.Buffer))
		}
		param := backend.Param{Name: name, Size: o.Size, Offset: o.Offset, Buffer: true}
		p.attributes(paramAttributes(&param))
		p.addParam(param, backend.BufferSize+param.Rank*backend.AxisSize)
	case Shared:
		k.SharedBytes = max(k.SharedBytes, o.Offset+o.Size)
	case Private:
		k.PrivateBytes = max(k.PrivateBytes, (o.Offset+o.Size+7)&^7)
	case Table:
		var err error
		if p.accept("data") {
			o.Data, err = hex.DecodeString(p.take())
		}
		if err != nil || len(o.Data) != o.Size {
			p.fail("the table needs %d bytes of data, in hexadecimal", o.Size)
		}
	}
}

// region reads from an opening brace to the one that closes it.
func (p *parser) region() (r Region) {
	p.expect("{")
	for p.nextLine() && p.peek() != "}" {
		r = append(r, p.value())
	}
	p.expect("}")
	return r
}

// A definition is a name and a type, to the left of an equals sign.
type definition struct {
	name string
	typ  Type
}

func (p *parser) definitions() (list []definition) {
	for !p.accept("=") {
		name, typ, _ := strings.Cut(p.take(), ":")
		list = append(list, definition{name, p.typ(typ)})
	}
	return list
}

func (p *parser) typ(name string) Type { return Type(p.index("type", typeNames[:], name)) }

func (p *parser) value() *Value {
	var defined []definition
	if strings.Contains(p.peek(), ":") {
		defined = p.definitions()
	}
	name, suffix, _ := strings.Cut(p.take(), ".")
	ops := Ops(func(op Op) bool { return op.String() == name && op.Level() != Implicit })
	if len(ops) == 0 {
		p.fail("unknown operation %s", name)
	}
	v := p.k.NewValue(ops[0], Void)
	if v.Op.IsConstruct() {
		p.construct(v, defined)
		return v
	}
	p.instruction(v, suffix)
	if len(defined) > 1 {
		p.fail("%s has at most one result", name)
	}
	for _, d := range defined {
		v.Type, p.values[d.name] = d.typ, v
	}
	return v
}

func (p *parser) construct(v *Value, results []definition) {
	v.Construct, p.labels[p.take()] = &Construct{}, v
	v.NoUnroll, v.Parallel = p.accept("nounroll"), p.accept("parallel")
	var params []definition
	if slices.Contains(p.words, "=") {
		params = p.definitions()
	}
	v.Args = p.operands()
	for _, d := range params {
		param := p.k.NewValue(Param, d.typ)
		param.Target, v.Params, p.values[d.name] = v, append(v.Params, param), param
	}
	if v.Body = p.region(); v.Op == If {
		if p.accept("else") {
			v.Else = p.region()
		} else {
			v.Else = Region{p.k.NewValue(Break, Void)}
			v.Else[0].Target = v
		}
	}
	for _, d := range results {
		p.values[d.name] = p.k.AddResult(v, d.typ)
	}
}

func (p *parser) instruction(v *Value, suffix string) {
	switch v.Op.Imm() {
	case ImmAxis:
		v.Imm, suffix = uint64(p.index("axis", axisNames, suffix)), ""
	case ImmRoutine:
		v.Imm = uint64(p.index("routine", routineNames(), p.take()))
	case ImmBarrier:
		if p.peek() != "" {
			v.Imm = uint64(p.index("barrier", barrierNames, p.take()))
		}
	case ImmOffset, ImmWord, ImmElement, ImmNumber:
		v.Imm = uint64(p.number(p.take()))
	}
	for ; v.Mem.String() != suffix; v.Mem++ {
		if int(v.Mem) == len(mems)-1 {
			p.fail("unknown suffix %s", suffix)
		}
	}
	if v.Op.HasObject() && strings.Contains(p.peek(), "#") {
		v.Obj = lookUp(p, "object", p.objects, p.take())
	}
	if v.Op == Break || v.Op == Continue {
		v.Target = lookUp(p, "label", p.labels, p.take())
	}
	if v.Args = p.operands(); v.Op.Imm() == ImmSite {
		v.Imm = p.site()
	}
}

var positionPattern = regexp.MustCompile(`(?s)^(.*?):(\d+)(?::(\d+))?$`)

// site reads where a value faults, and returns the site's index.
func (p *parser) site() uint64 {
	p.expect("else")
	site := backend.Site{Cause: p.text()}
	if p.accept("at") {
		m := positionPattern.FindStringSubmatch(p.text())
		if m == nil {
			p.fail("expected file:line:column")
		}
		site.Position = backend.Position{File: m[1], Line: p.number(m[2]), Column: p.number(cmp.Or(m[3], "0"))}
	}
	if !slices.Contains(p.k.Sites, site) {
		p.k.Sites = append(p.k.Sites, site)
	}
	return uint64(slices.Index(p.k.Sites, site))
}

func (p *parser) operands() (args []*Value) {
	for !slices.Contains([]string{"", "{", "else"}, p.peek()) {
		args = append(args, p.operand(p.take()))
	}
	return args
}

func (p *parser) operand(w string) *Value {
	switch {
	case p.values[w] != nil:
		return p.values[w]
	case w == "true" || w == "false":
		return p.k.Bool(w == "true")
	case w == "nil":
		return p.k.Zero(Ref)
	case w[0] == '&':
		return p.k.Ref(lookUp(p, "object", p.objects, w[1:]))
	}
	digits, typeName, _ := strings.Cut(w, ":")
	t := p.typ(cmp.Or(typeName, I64.String()))
	if bits, err := strconv.ParseUint(digits, 0, min(t.Bits(), 64)); err == nil && strings.HasPrefix(digits, "0x") {
		return p.k.Const(t, bits)
	}
	if x, err := strconv.ParseFloat(digits, t.Bits()); err == nil && t.IsFloat() {
		return p.k.Float(t, x)
	}
	if n, err := strconv.ParseInt(digits, 10, t.Bits()); err == nil && t.IsInt() {
		return p.k.Int(t, n)
	}
	p.fail("unknown value %s", w)
	return nil
}
