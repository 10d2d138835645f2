package frontend

import (
	"go/token"
	"path"
	"slices"
	"strings"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// A sourceMap finds the lines of values. Kernels refer to it, so it must keep no
// syntax tree and no types alive.
type sourceMap struct {
	fset  *token.FileSet
	files []sourceFile
}

// A sourceFile is what a token.File does not keep.
type sourceFile struct {
	base             int // as in token.File
	importPath, text string
}

// line implements [ir.Kernel.Line].
func (m sourceMap) line(v *ir.Value) ir.Line {
	pos := v.Pos.At
	file := m.fset.File(pos)
	i := slices.IndexFunc(m.files, func(f sourceFile) bool { return file != nil && f.base == file.Base() })
	if i < 0 {
		return ir.Line{}
	}
	source, line := m.files[i], file.PositionFor(pos, false).Line
	start, end := file.Offset(file.LineStart(line)), file.Size()
	if line < file.LineCount() {
		end = file.Offset(file.LineStart(line + 1))
	}
	at := file.Position(pos) // after any //line directive
	name := path.Join(source.importPath, at.Filename[strings.LastIndexAny(at.Filename, `/\`)+1:])
	return ir.Line{File: name, Number: at.Line, Column: at.Column, Text: source.text[start:end]}
}
