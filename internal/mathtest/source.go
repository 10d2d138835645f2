package mathtest

import (
	"fmt"
	"strings"
)

// Source returns kernel text in which the kernel apply(out, x, y []F) does what
// [Function.Apply] does.
func (f Function[F]) Source() string {
	arguments := "x[i]"
	if f.Binary {
		arguments += ", y[i]"
	}
	pkg, _, _ := strings.Cut(f.Name, ".")
	return fmt.Sprintf(`package apply

import (
	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kernel/%s"
)

//lockstep:kernel
func apply(t kernel.Thread, out, x, y []%T) {
	i := t.X()
	out[i] = %s(%s)
}
`, pkg, F(0), f.Name, arguments)
}
