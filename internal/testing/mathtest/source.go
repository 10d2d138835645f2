package mathtest

import (
	"fmt"
	"strings"
)

// Package returns the name of the package that holds f.
func (f Function[F]) Package() string {
	name, _, _ := strings.Cut(f.Name, ".")
	return name
}

// Source returns kernel text in which apply(out, x, y []F, which int) does what
// functions[which].Apply does. The functions are of one package.
func Source[F Float](functions ...Function[F]) string {
	var cases strings.Builder
	for which, f := range functions {
		arguments := "x[i]"
		if f.Binary {
			arguments += ", y[i]"
		}
		fmt.Fprintf(&cases, "\tcase %d:\n\t\tout[i] = %s(%s)\n", which, f.Name, arguments)
	}
	return fmt.Sprintf(`package apply

import (
	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kernel/%s"
)

//lockstep:kernel
func apply(t kernel.Thread, out, x, y []%T, which int) {
	switch i := t.X(); which {
%s	}
}
`, functions[0].Package(), F(0), &cases)
}
