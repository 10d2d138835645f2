package registry

import "github.com/lockstep-go/lockstep/internal/sources"

// A Program is the kernel code of one Go package, as its generated file embeds
// it. It must not change once it is registered.
type Program struct {
	// Name is the package's import path.
	Name  string
	Files []File
	// Likely marks a program that most runs use, for warm-up.
	Likely bool
	// Library keeps a device's default constants away from the program.
	Library bool
}

// A File is one file of kernel source.
type File struct {
	Name string // as diagnostics and faults show it
	Text string
}

var programs table[*Program]

// RegisterProgram makes p available under its name, both to devices and to the
// kernels that import its package. It returns p.
func RegisterProgram(p *Program) *Program {
	pkg := sources.Package{Path: p.Name}
	for _, f := range p.Files {
		pkg.Files = append(pkg.Files, sources.File(f))
	}
	sources.Register(pkg)
	programs.put(p.Name, p)
	return p
}

// LookupProgram returns the program with the given name.
func LookupProgram(name string) (*Program, bool) { return programs.get(name) }

// Programs returns all programs, sorted by name.
func Programs() []*Program { return programs.sorted() }

// RegisterTable remembers the value of a package-level variable in the kernel code
// of the named program. While the variable has any other value, launches of the
// kernels that read it fail. It returns p.
func RegisterTable[T any](program, name string, p *T) *T {
	sources.RegisterTable(sources.TableName(program, name), p)
	return p
}
