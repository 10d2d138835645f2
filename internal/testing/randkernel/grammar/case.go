// Package grammar writes random kernels, and reduces those that show a fault.
//
// Every kernel is well typed, free of races, and ends. Each thread folds its
// variables into a hash as they go out of scope, and stores that. The three
// properties hold by construction:
//
//   - Expressions are grown from the type that they must have.
//   - A thread writes only to elements that it owns, or by one kind of atomic.
//     It reads those of others only between barriers.
//   - Each loop has a counter that its body cannot change, and a function calls
//     only those that were finished before it.
//
// The text carries invisible marks around each statement that can be dropped
// and each expression that can be replaced without losing the last two.
//
// Of this module, the package imports only kernel, prelude and trial.
package grammar

import (
	"fmt"
	"strings"

	"github.com/lockstep-go/lockstep/internal/testing/randkernel/prelude"
	"github.com/lockstep-go/lockstep/internal/testing/randkernel/trial"
)

// A Case is a kernel and its launch.
type Case struct {
	// Name is the kernel's, and starts every package-level name in the source.
	// So cases with different names can share a package.
	Name     string
	TypeArgs string // "[uint8]" for a generic kernel, or empty
	Launch   trial.Launch
	MayFault bool
	// SubgroupsPart is set if the subgroups of a group may go their own ways.
	SubgroupsPart bool

	marked string
}

// A marked fragment is opening, a stand-in, middle, the fragment's text, and closing.
// The stand-in is a constant of an expression's type, or empty for a statement.
const (
	opening = "\x01"
	middle  = "\x02"
	closing = "\x03"
)

func mark(standIn, text string) string { return opening + standIn + middle + text + closing }

// optional marks a statement or declaration, and ends its line.
func optional(format string, args ...any) string {
	return mark("", fmt.Sprintf(format, args...)+"\n")
}

var packages = []string{"math", "math/bits", "github.com/lockstep-go/lockstep/kernel", prelude.Path}

// Source returns the text of a file of package main.
func (c Case) Source() string {
	var body strings.Builder
	for _, piece := range strings.Split(middle+c.marked, opening) {
		_, text, _ := strings.Cut(piece, middle)
		body.WriteString(strings.ReplaceAll(text, closing, ""))
	}
	imports := ""
	for _, path := range packages {
		if strings.Contains(body.String(), path[strings.LastIndex(path, "/")+1:]+".") {
			imports += fmt.Sprintf("%q; ", path)
		}
	}
	return "package main\nimport (" + imports + ")\n" + body.String()
}

// Renamed returns c under another name.
func (c Case) Renamed(name string) Case {
	c.marked, c.Name = strings.ReplaceAll(c.marked, c.Name, name), name
	return c
}
