package frontend

import (
	"errors"
	"fmt"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

const (
	directivePrefix = "//lockstep:"
	kernelDirective = directivePrefix + "kernel"
	constDirective  = directivePrefix + "const"
)

// A Decl is a kernel as the source declares it.
type Decl struct {
	Name      string
	Launcher  string // from name=, or Name with its first letter in upper case
	Doc       string
	Func      *types.Func
	Instances []Instance         // from types=
	WarmOnly  backend.DeviceKind // from warm=: CPU, GPU or empty
	WarmNeeds backend.Features   // from warm=: if not zero, the device must have one of them
	Position  backend.Position

	group     [3]int
	registers int
	unchecked bool
}

// An Instance is a generic kernel with its type arguments.
type Instance struct {
	Name string // such as "halve[uint8]"
	Args []types.Type
}

// directive returns the comment in doc that is the named directive, or nil.
func directive(doc *ast.CommentGroup, name string) *ast.Comment {
	if doc != nil {
		for _, c := range doc.List {
			if strings.Fields(c.Text)[0] == name {
				return c
			}
		}
	}
	return nil
}

// kernels reads the kernels of u, and reports the directives that mark nothing.
func (ld *loader) kernels(u *unit) []*Decl {
	var decls []*Decl
	used := map[*ast.Comment]bool{}
	for _, m := range u.markedConstants() {
		used[m.comment] = true
	}
	for _, f := range u.files {
		for _, d := range f.Decls {
			if fn, ok := d.(*ast.FuncDecl); ok {
				if c := directive(fn.Doc, kernelDirective); c != nil {
					used[c], decls = true, append(decls, ld.kernel(u, fn, c))
				}
			}
		}
		for _, group := range f.Comments {
			for _, c := range group.List {
				if !used[c] {
					ld.strayDirective(c)
				}
			}
		}
	}
	return decls
}

func (ld *loader) strayDirective(c *ast.Comment) {
	switch words := strings.Fields(c.Text); {
	case words[0] == kernelDirective:
		ld.report(c.Pos(), "%s must stand once, directly above a function", kernelDirective)
	case words[0] == constDirective:
		ld.report(c.Pos(), "%s must stand once, directly above a package-level constant", constDirective)
	case strings.HasPrefix(c.Text, directivePrefix):
		ld.report(c.Pos(), "unknown directive %s; there are %s and %s", words[0], kernelDirective, constDirective)
	case len(words) > 1 && words[0] == "//" && ("//"+words[1] == kernelDirective || "//"+words[1] == constDirective):
		ld.report(c.Pos(), "a directive has no space after the slashes: write //%s", words[1])
	}
}

func (ld *loader) kernel(u *unit, fn *ast.FuncDecl, c *ast.Comment) *Decl {
	first, size := utf8.DecodeRuneInString(fn.Name.Name)
	d := &Decl{
		Name: fn.Name.Name, Launcher: string(unicode.ToUpper(first)) + fn.Name.Name[size:],
		Doc: fn.Doc.Text(), Func: u.Defs[fn.Name].(*types.Func), Position: position(ld.fset.Position(fn.Name.Pos())),
	}
	switch sig := d.Func.Signature(); {
	case sig.Recv() != nil || d.Name == "_":
		ld.report(fn.Name.Pos(), "a kernel must be a named function; call a method from one")
	case sig.Params().Len() == 0 || !isThread(sig.Params().At(0).Type()):
		ld.report(fn.Name.Pos(), "the first parameter of kernel %s must be a kernel.Thread", d.Name)
	case sig.Results().Len() > 0:
		ld.report(fn.Type.Results.Pos(), "a kernel returns nothing; store results in a slice parameter")
	case sig.Variadic():
		ld.report(fn.Name.Pos(), "a kernel cannot be variadic; take a slice")
	}
	var seen []string
	for _, option := range strings.Fields(c.Text)[1:] {
		key, text, _ := strings.Cut(option, "=")
		err := ld.option(u, d, c.Pos(), key, text)
		if err == nil && key != "types" && slices.Contains(seen, key) {
			err = errors.New("it is given twice")
		}
		if seen = append(seen, key); err != nil {
			ld.report(c.Pos()+token.Pos(strings.Index(c.Text, " "+option)+1), "option %s: %v", option, err)
		}
	}
	return d
}

func (ld *loader) option(u *unit, d *Decl, pos token.Pos, key, text string) error {
	switch {
	case key == "unchecked" && text == "":
		d.unchecked = true
	case key == "warm" && text == "matrix":
		d.WarmNeeds = backend.MatrixUnits
	case key == "warm":
		if d.WarmOnly = map[string]backend.DeviceKind{"cpu": backend.CPU, "gpu": backend.GPU}[text]; d.WarmOnly == "" {
			return errors.New("it must be warm=cpu, warm=gpu or warm=matrix")
		}
	case key == "name":
		if d.Launcher = text; !token.IsIdentifier(text) || text == "_" {
			return errors.New("the launcher's name must be a Go identifier")
		}
	case key == "group":
		_, sides, err := ld.evalList(u, pos, text)
		if err != nil {
			return err
		}
		return d.setGroup(sides)
	case key == "registers":
		_, values, err := ld.evalList(u, pos, text)
		if err != nil {
			return err
		}
		n, ok := intConstant(values[0])
		if !ok || len(values) > 1 || n != 0 && (n < ir.MinRegisters || n > ir.MaxRegisters) {
			return fmt.Errorf("it must be a number from %d to %d, or 0 for the default", ir.MinRegisters, ir.MaxRegisters)
		}
		d.registers = int(n)
	case key == "types":
		spelled, args, err := ld.evalList(u, pos, text)
		if err != nil {
			return err
		}
		return d.addInstance(spelled, args)
	default:
		return errors.New("the options are name=, group=, registers=, types=, warm= and unchecked, and their values hold no spaces")
	}
	return nil
}

// evalList evaluates expressions or types that commas separate, as seen from pos.
func (ld *loader) evalList(u *unit, pos token.Pos, text string) (spelled []string, values []types.TypeAndValue, err error) {
	if len(text) > MaxSyntaxDepth {
		return nil, nil, fmt.Errorf("it is longer than %d bytes", MaxSyntaxDepth)
	}
	e, err := parser.ParseExpr("f(" + text + ")")
	call, ok := e.(*ast.CallExpr)
	if err != nil || !ok || len(call.Args) == 0 || strings.HasSuffix(text, ",") {
		return nil, nil, errors.New("want a list separated by commas, without spaces")
	}
	for _, arg := range call.Args {
		s := text[int(arg.Pos())-len("f(")-1 : int(arg.End())-len("f(")-1]
		tv, err := types.Eval(ld.fset, u.types, pos, s)
		if e, ok := errors.AsType[types.Error](err); ok {
			return nil, nil, errors.New(e.Msg)
		} else if err != nil {
			return nil, nil, err
		}
		spelled, values = append(spelled, s), append(values, tv)
	}
	return spelled, values, nil
}

func intConstant(x types.TypeAndValue) (n int64, ok bool) {
	if x.Value == nil {
		return 0, false
	}
	return constant.Int64Val(constant.ToInt(x.Value))
}

func (d *Decl) setGroup(sides []types.TypeAndValue) error {
	if len(sides) > len(d.group) {
		return errors.New("a group has at most three sides")
	}
	d.group = [3]int{1, 1, 1}
	for i, side := range sides {
		n, ok := intConstant(side)
		if !ok || n < 1 || n > backend.MaxGroupSize {
			return fmt.Errorf("each side must be a constant integer from 1 to %d", backend.MaxGroupSize)
		}
		d.group[i] = int(n)
	}
	if n := d.group[0] * d.group[1] * d.group[2]; n > backend.MaxGroupSize {
		return fmt.Errorf("a group of %d threads is past the limit of %d", n, backend.MaxGroupSize)
	}
	return nil
}

func (d *Decl) addInstance(spelled []string, args []types.TypeAndValue) error {
	in := Instance{Name: d.Name + "[" + strings.Join(spelled, ",") + "]"}
	for i, arg := range args {
		if !arg.IsType() {
			return fmt.Errorf("%s is not a type", spelled[i])
		}
		in.Args = append(in.Args, arg.Type)
	}
	for _, other := range d.Instances {
		if slices.EqualFunc(in.Args, other.Args, types.Identical) {
			return errors.New("it is given twice")
		}
	}
	if err := d.accepts(in.Args); err != nil {
		return err
	}
	d.Instances = append(d.Instances, in)
	return nil
}

// accepts checks type arguments against the kernel's type parameters.
func (d *Decl) accepts(args []types.Type) error {
	if want := d.Func.Signature().TypeParams().Len(); len(args) != want {
		return fmt.Errorf("kernel %s takes %d type arguments, not %d", d.Name, want, len(args))
	}
	if len(args) == 0 {
		return nil
	}
	_, err := types.Instantiate(nil, d.Func.Type(), args, true)
	return err
}

// Kernels returns the names of the kernels that are not generic, and of the
// instances that directives declare.
func (p *Package) Kernels() []string {
	var names []string
	for _, d := range p.Decls {
		if d.Func.Signature().TypeParams().Len() == 0 {
			names = append(names, d.Name)
		}
		for _, in := range d.Instances {
			names = append(names, in.Name)
		}
	}
	return names
}

// find returns the kernel and the type arguments that a name such as
// "halve[uint8]" stands for.
func (p *Package) find(name string) (*Decl, []types.Type, error) {
	base, list, generic := strings.Cut(name, "[")
	i := slices.IndexFunc(p.Decls, func(d *Decl) bool { return d.Name == base })
	if i < 0 || generic && !strings.HasSuffix(list, "]") {
		return nil, nil, p.Errorf(ir.Pos{}, "there is no kernel %q; a kernel is a function marked %s", name, kernelDirective)
	}
	d := p.Decls[i]
	for _, in := range d.Instances {
		if in.Name == strings.ReplaceAll(name, " ", "") {
			return d, in.Args, nil
		}
	}
	var args []types.Type
	for word := range strings.FieldsFuncSeq(strings.TrimSuffix(list, "]"), func(r rune) bool { return r == ',' || r == ' ' }) {
		obj, _ := types.Universe.Lookup(word).(*types.TypeName)
		if obj == nil || basicInfo(obj.Type())&types.IsNumeric == 0 {
			return nil, nil, p.Errorf(ir.Pos{At: d.Func.Pos()}, "kernel %s: %q is no numeric type; declare other instances in the directive, with types=", name, word)
		}
		args = append(args, obj.Type())
	}
	if err := d.accepts(args); err != nil {
		return nil, nil, p.Errorf(ir.Pos{At: d.Func.Pos()}, "%v", err)
	}
	return d, args, nil
}
