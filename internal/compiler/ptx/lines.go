package ptx

import (
	"fmt"
	"strings"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// A location is the operands of a .loc directive. Files count from 1.
type location struct{ file, line, column int }

// locate says that the instructions which follow come from v. One without a
// position counts as part of what precedes it.
func (p *printer) locate(v *ir.Value) {
	if line := p.k.Line(v); line.Number > 0 {
		p.next = location{p.file(line.File), line.Number, line.Column}
	}
}

// loc prints the directive for the next instruction, unless the last one's still holds.
func (p *printer) loc() {
	if p.next != p.last {
		fmt.Fprintf(p.text, "\t.loc %d %d %d\n", p.next.file, p.next.line, p.next.column)
		p.last = p.next
	}
}

// file returns the number of a source file, which it declares at its first use.
func (m *module) file(name string) int {
	if m.files[name] == 0 {
		m.files[name] = len(m.files) + 1
		fmt.Fprintf(&m.head, "\n.file %d \"%s\"\n", m.files[name], escape(name))
	}
	return m.files[name]
}

// escape returns the end of a file's name, as text that can stand in a string.
// PTX takes only ASCII and has no escapes of its own, so these are a URL's.
func escape(name string) string {
	const longest = 255
	var text strings.Builder
	for _, c := range []byte(name[max(len(name)-longest, 0):]) {
		if c < ' ' || c > '~' || strings.IndexByte(`"\%`, c) >= 0 {
			fmt.Fprintf(&text, "%%%02X", c)
		} else {
			text.WriteByte(c)
		}
	}
	return text.String()
}
