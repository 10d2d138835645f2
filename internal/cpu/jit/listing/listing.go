// Package listing prints the JIT's code for people to read. Any host can list the
// code for any instruction set.
//
// Of this module, the package imports only the JIT's packages, exec, ir and passes.
package listing

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/lockstep-go/lockstep/internal/compiler/exec"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
	"github.com/lockstep-go/lockstep/internal/cpu/jit"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/emit"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/vectorize"
)

// A Listing is the code that the JIT makes of a kernel for one shape of launch.
type Listing struct {
	kernel *ir.Kernel
	set    instructionSet
	code   vectorize.Code
}

// New generates the code. The group matters only if k uses groups.
func New(k *ir.Kernel, set jit.Set, grid, group [3]int) (*Listing, error) {
	k = passes.ExpandTiles(k, 0)
	l := &Listing{kernel: k, set: instructionSets[set]}
	var err error
	l.code, err = jit.Generate(k, l.set.ISA, &exec.Launch{Grid: grid, Group: group})
	return l, err
}

// Layout describes the batches and tasks.
func (l *Listing) Layout() string {
	c, along := l.code, "x"
	if c.Transposed {
		along = "y"
	}
	return fmt.Sprintf("batches of %d lanes, tasks of %dx%dx%d threads, %s fastest", c.Lanes, c.Task[0], c.Task[1], c.Task[2], along)
}

// An access is one row of [Listing.Accesses].
type access struct {
	ir.Line
	what string
	kind vectorize.AccessKind
}

// Accesses returns a table of what each load, store and atomic has become on its
// usual path, in the order of the source. Equal rows, as from the fields of a
// struct or from an unrolled loop, are joined.
func (l *Listing) Accesses() string {
	var rows []access
	copies := map[access]int{}
	l.kernel.Body.Walk(func(v *ir.Value) {
		if kind := l.code.Accesses[v.ID]; kind != vectorize.NotGenerated {
			row := access{l.kernel.Line(v), describeAccess(v), kind}
			if copies[row]++; copies[row] == 1 {
				rows = append(rows, row)
			}
		}
	})
	slices.SortStableFunc(rows, func(a, b access) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Number, b.Number), cmp.Compare(a.Column, b.Column))
	})

	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		times := ""
		if n := copies[row]; n > 1 {
			times = fmt.Sprintf(" (%d times)", n)
		}
		fmt.Fprintf(w, "%s:%d\t%s%s\t%s\n", where(row.Line), row.Column, row.what, times, row.kind)
	}
	_ = w.Flush() // a Builder cannot fail
	return text.String()
}

// describeAccess names the operation and its object, and for one in a helper the
// kernel's own line that leads there.
func describeAccess(v *ir.Value) string {
	text := fmt.Sprintf("%s %s", v.Op, v.Obj.Name)
	if v.Obj.Space != ir.Buffer {
		text = strings.TrimSpace(fmt.Sprintf("%s %s %s", v.Op, v.Obj.Space, v.Obj.Name))
	}
	for call := v.Pos.Caller; call != nil; call = call.Caller {
		if call.Caller == nil {
			text += ", from " + where(ir.Line{File: filepath.ToSlash(call.File), Number: call.Line})
		}
	}
	return text
}

// Instructions returns the low-level IR after register allocation, in the order
// in which it is encoded.
func (l *Listing) Instructions() string {
	p := &printer{instructionSet: l.set, f: l.code.Func, k: l.kernel}
	emit.Func(p.f, p)
	return p.text.String()
}
