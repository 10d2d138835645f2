package gen

import (
	"slices"
	"testing"

	"github.com/lockstep-go/lockstep/internal/sources"
)

func TestTablesToCheck(t *testing.T) {
	p := &Package{ImportPath: "p", Kernel: []sources.File{{Name: "a_kernel.go", Text: `package p
		type counter int
		func (c *counter) Bump() { *c++ }
		var Exported, indexed, sliced, pointed, _ [2]int
		var list, measured = []int{1}, []int{2}
		var receiver counter
		func Leak() (a, b []int, p *int, f func()) { return sliced[:], list, &pointed[1], receiver.Bump }
		func read() int { return indexed[0] + len(measured) + measured[0] }`}}}
	s, err := p.survey()
	if err != nil {
		t.Fatal(err)
	}
	for library, want := range map[bool][]string{
		false: {"Exported", "indexed", "list", "measured", "pointed", "receiver", "sliced"},
		true:  {"Exported", "list", "pointed", "receiver", "sliced"},
	} {
		if got := s.tablesToCheck(library); !slices.Equal(got, want) {
			t.Errorf("with library=%v, launches check %v, want %v", library, got, want)
		}
	}
}
