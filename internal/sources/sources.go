// Package sources holds the text of the kernel packages linked into the
// program, so that kernels can import them on a machine without Go. It also
// tells when the program has changed one of their tables.
//
// It imports only the standard library.
package sources

import "sync"

// A File is one source file.
type File struct {
	Name string // as diagnostics and faults show it
	Text string
}

// A Package is the kernel code of one Go package.
type Package struct {
	Path  string // the import path; empty for text given at run time
	Files []File
}

var linked sync.Map // import path to Package

// Register makes p importable by kernels.
func Register(p Package) { linked.Store(p.Path, p) }

// Lookup returns the package registered under an import path.
func Lookup(path string) (Package, bool) {
	p, ok := linked.Load(path)
	if !ok {
		return Package{}, false
	}
	return p.(Package), true
}
