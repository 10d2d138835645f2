package gen

import (
	"fmt"
	"go/build/constraint"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep-go/lockstep/internal/compiler"
)

// A plan is what the templates fill in. Its strings are Go source, unless a
// template quotes them.
type plan struct {
	Options
	ImportPath, Package string
	Imports             map[string]string // by path, those that the code file needs
	Registry, Lockstep  string            // names of imports
	Reflect, Testing    string
	Program, Test       string // names of declarations
	Files               []embedded
	Tables              []string // those that launches check
	Launchers           []launcher
	Structs             []*hostStruct
	// Samples has an instantiation of each generic kernel that declares none,
	// so that the kernel gets compiled.
	Samples []string

	survey *survey
	self   *types.Package
	// names is for declarations. Imports have a scope of their own, since they
	// may repeat the names that other files import under.
	names, importNames scope
}

type embedded struct{ Name, Pattern, Var string }

type launcher struct {
	Name, Kernel, Var  string
	Doc                []string
	Signature          string // the kernel's type
	TypeParams, Params []param
	Instances          []instance

	Stream, Grid, Defs, Call string // names of its own variables
}

type param struct {
	Name string
	Type string // or a type parameter's constraint

	kernelType types.Type // of a launcher's parameter
}

// An arg is a parameter, or a part of one that holds slices or views.
type arg struct {
	Add  string // the function that adds it to a call
	Expr string
}

type instance struct {
	Name  string
	Types []string
}

// newPlan lays out the generated files. It reports problems to the survey.
func newPlan(p *Package, o Options, s *survey, device *compiler.Package) *plan {
	pl := &plan{
		Options: o, ImportPath: p.ImportPath, Package: s.pkg.Name(), Imports: map[string]string{},
		survey: s, self: device.Types(), names: packageScope(s.pkg), importNames: packageScope(s.pkg),
	}
	for file := range s.pkg.Scope().Children() {
		pl.names.add(file.Names()...)
	}
	for _, name := range []string{"error", "nil", "string", "true"} {
		if obj := s.pkg.Scope().Lookup(name); obj != nil {
			s.errorf(obj.Pos(), "this shadows the builtin %s, which generated code needs: rename it", name)
		}
	}

	// The user's names come first, and ours give way.
	decls := device.Decls()
	for _, d := range decls {
		pl.Launchers = append(pl.Launchers, launcher{Name: pl.launcherName(d), Kernel: d.Name})
	}
	for _, d := range decls {
		pl.take(localNames(d.Func.Signature())...)
	}

	pl.Registry = pl.use(rootPath+"/registry", "registry")
	pl.Program = pl.declare("lockstepProgram")
	for _, f := range p.Kernel {
		name := filepath.Base(f.Name)
		pl.Files = append(pl.Files, embedded{name, strings.ReplaceAll(name, "[", "[[]"), pl.declare("lockstepText")})
	}
	pl.Tables = s.tablesToCheck(o.Library)
	for i, d := range decls {
		pl.Lockstep = pl.use(rootPath, "lockstep")
		pl.describe(&pl.Launchers[i], d)
	}
	pl.Test = pl.declare("TestKernelsCompile")
	pl.Testing = pl.importNames.fresh("testing")
	return pl
}

// take keeps generated declarations and imports away from the names.
func (pl *plan) take(names ...string) {
	pl.names.add(names...)
	pl.importNames.add(names...)
}

// declare returns a name for a new package-level declaration.
func (pl *plan) declare(name string) string {
	name = pl.names.fresh(name)
	pl.take(name)
	return name
}

// use imports a package, and returns the name that it goes by.
func (pl *plan) use(path, name string) string {
	if pl.Imports[path] == "" {
		pl.Imports[path] = pl.importNames.fresh(name)
		pl.take(pl.Imports[path])
	}
	return pl.Imports[path]
}

// spell returns the source of a type, and imports what that names.
func (pl *plan) spell(t types.Type) string {
	return types.TypeString(t, func(p *types.Package) string {
		if p == pl.self {
			return ""
		}
		return pl.use(p.Path(), p.Name())
	})
}

func (pl *plan) launcherName(d *compiler.Decl) string {
	name := d.Launcher
	if name == d.Name { // it has a capital already, or its script has none
		name = "Launch" + name
	}
	if pl.names[name] {
		pl.errorf(d, "its launcher would be %s, %s: choose another name with //lockstep:kernel name=...", name, pl.owner(name))
	}
	pl.take(name)
	return name
}

// owner says what has a name that is taken.
func (pl *plan) owner(name string) string {
	if obj := pl.survey.pkg.Scope().Lookup(name); obj != nil {
		return "which is declared at " + pl.survey.where(obj)
	}
	return "which is taken"
}

func (pl *plan) errorf(d *compiler.Decl, format string, args ...any) {
	pl.survey.errorf(pl.survey.pkg.Scope().Lookup(d.Name).Pos(), "kernel %s: %s", d.Name, fmt.Sprintf(format, args...))
}

// describe fills in all but the launcher's name.
func (pl *plan) describe(l *launcher, d *compiler.Decl) {
	sig := d.Func.Signature()
	l.Var = pl.declare("lockstep_" + d.Name)
	for line := range strings.Lines(d.Doc) {
		// Gofmt would take such a line for a build constraint.
		if line = strings.TrimSpace("// " + line); !constraint.IsPlusBuild(line) {
			l.Doc = append(l.Doc, line)
		}
	}

	// A local may hide a package-level name that the launcher's body does not
	// use. The body names type parameters, parameters, l.Var and an import.
	locals := scope{"_": true, l.Var: true, pl.Lockstep: true}
	locals.add(localNames(sig)...)
	for tp := range sig.TypeParams().TypeParams() {
		own := tp.Obj().Name()
		if own == "_" {
			own = pl.declare("T") // it could hide a type in the signature
			locals.add(own)
		}
		l.TypeParams = append(l.TypeParams, param{Name: own, Type: pl.spell(tp.Constraint())})
	}
	var all []string
	for i := range sig.Params().Len() {
		v := sig.Params().At(i)
		all = append(all, pl.spell(v.Type()))
		if i == 0 {
			continue // the thread
		}
		p := param{Name: v.Name(), Type: pl.hostType(d, v.Type()), kernelType: v.Type()}
		if p.Name == "" || p.Name == "_" {
			p.Name = locals.fresh("arg")
		}
		l.Params = append(l.Params, p)
	}
	l.Signature = "func(" + strings.Join(all, ", ") + ")"
	l.Stream, l.Grid, l.Defs, l.Call = locals.fresh("s"), locals.fresh("grid"), locals.fresh("defs"), locals.fresh("call")

	for _, in := range d.Instances {
		pl.Reflect = pl.use("reflect", "reflect")
		spelled := instance{Name: in.Name}
		for _, t := range in.Args {
			if holdsSlices(t) {
				pl.errorf(d, "a launcher cannot take a slice as a type argument, alone or in a struct: make the element the type parameter")
			}
			spelled.Types = append(spelled.Types, pl.spell(t))
		}
		l.Instances = append(l.Instances, spelled)
	}
	if sig.TypeParams().Len() > 0 && len(d.Instances) == 0 {
		pl.sample(d)
	}
}

var numbers = []types.BasicKind{
	types.Float32, types.Int32, types.Uint32, types.Int, types.Uint, types.Int64, types.Uint64, types.Float64,
	types.Uint8, types.Int8, types.Uint16, types.Int16, types.Complex64, types.Complex128,
}

// sample instantiates d with the first numeric types that its constraints allow.
func (pl *plan) sample(d *compiler.Decl) {
	var args []string
	for tp := range d.Func.Signature().TypeParams().TypeParams() {
		allowed := tp.Underlying().(*types.Interface)
		i := slices.IndexFunc(numbers, func(k types.BasicKind) bool { return types.Satisfies(types.Typ[k], allowed) })
		if i < 0 {
			pl.errorf(d, "no numeric type fits %s: declare its instantiations with //lockstep:kernel types=...", tp)
			return
		}
		args = append(args, types.Typ[numbers[i]].Name())
	}
	pl.Samples = append(pl.Samples, d.Name+"["+strings.Join(args, ",")+"]")
}
