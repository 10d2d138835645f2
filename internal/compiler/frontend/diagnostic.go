package frontend

import (
	"fmt"
	"go/token"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// Position returns the file, line and column of pos, which comes from p or from its IR.
func (p *Package) Position(pos token.Pos) backend.Position { return position(p.fset.Position(pos)) }

func position(p token.Position) backend.Position {
	return backend.Position{File: p.Filename, Line: p.Line, Column: p.Column}
}

// Errorf returns a [backend.SourceError] with one diagnostic.
func (p *Package) Errorf(pos ir.Pos, format string, args ...any) error {
	d := backend.Diagnostic{Position: p.Position(pos.At), Message: fmt.Sprintf(format, args...), Caller: pos.Caller}
	return &backend.SourceError{Diagnostics: []backend.Diagnostic{d}}
}

// Where spells a position and the calls that lead there, for a message.
func (p *Package) Where(pos ir.Pos) string {
	if pos.Caller == nil {
		return p.Position(pos.At).String()
	}
	return fmt.Sprintf("%s (%s)", p.Position(pos.At), pos.Caller)
}

// report adds a diagnostic to those of the load.
func (ld *loader) report(pos token.Pos, format string, args ...any) {
	ld.reportAt(position(ld.fset.Position(pos)), fmt.Sprintf(format, args...))
}

func (ld *loader) reportAt(pos backend.Position, message string) {
	if len(ld.diagnostics) < maxDiagnostics {
		ld.diagnostics = append(ld.diagnostics, backend.Diagnostic{Position: pos, Message: message})
	}
}

func (ld *loader) err() error {
	if len(ld.diagnostics) == 0 {
		return nil
	}
	return &backend.SourceError{Diagnostics: ld.diagnostics}
}

// A refusal unwinds the lowering of a kernel from its first error.
type refusal struct{ err error }

// refuse ends the lowering with an error at pos.
func (l *lowerer) refuse(pos token.Pos, format string, args ...any) {
	panic(refusal{l.pkg.Errorf(l.userPos(pos), format, args...)})
}

// catch, when deferred, turns a refusal into *err.
func catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case refusal:
		*err = r.err
	default:
		panic(r)
	}
}
