package ptx_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/sources"
)

const tileSource = `package p

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:kernel group=32 unchecked
func k(t kernel.Thread, a []kernel.TileA[%[1]s], b []kernel.TileB[%[1]s], c []kernel.TileC[%s]) {
	c[t.X()] = kernel.%s(t, a[t.X()], b[t.X()], c[t.X()])
}`

var (
	loadLine = regexp.MustCompile(`ld\.global\.\w+ +(%\w+)`)
	mmaLine  = regexp.MustCompile(`mma\.sync\.aligned\.(\w+)\.row\.col\S+ +(.*);`)
	register = regexp.MustCompile(`%\w+`)
)

// productsIn lists the mma instructions of tileSource, with names for what their registers hold.
func productsIn(text string) string {
	names := map[string]string{}
	for i, load := range loadLine.FindAllStringSubmatch(text, 10) {
		names[load[1]] = strings.Fields("a0 a1 a2 a3 b0 b1 c0 c1 c2 c3")[i]
	}
	var products []string
	for _, m := range mmaLine.FindAllStringSubmatch(text, -1) {
		products = append(products, m[1]+" "+register.ReplaceAllStringFunc(strings.ReplaceAll(m[2], ",", ""), func(r string) string {
			if names[r] == "" {
				names[r] = fmt.Sprint("d", len(names)-10)
			}
			return names[r]
		}))
	}
	return strings.Join(products, "; ")
}

func TestTilesGetTheOldestInstructionsThatAreFastest(t *testing.T) {
	const (
		whole    = "# {d0 d1 d2 d3} {a0 a1 a2 a3} {b0 b1} {c0 c1 c2 c3}"
		quarters = "# {d0 d1} {a0} {b0} {c0 c1}; # {d2 d3} {a1} {b0} {c2 c3}; # {d4 d5} {a2} {b1} {d0 d1}; # {d6 d7} {a3} {b1} {d2 d3}"
	)
	floats, bytes := fmt.Sprintf(tileSource, "float64", "float64", "TileFMA"), fmt.Sprintf(tileSource, "kernel.Int8x4", "int32", "TileDot4")
	for _, c := range []struct {
		source                  string
		capability              int
		units                   backend.Features
		header, shape, products string
	}{
		{floats, 100, backend.MatrixUnits, "7.8 sm_90", "m16n8k8", whole},
		{floats, 80, backend.MatrixUnits, "7.0 sm_80", "m8n8k4", quarters},
		{floats, 75, backend.MatrixUnits, "6.0 sm_70", "", ""},
		{floats, 90, backend.MatrixInt8, "6.0 sm_70", "", ""},
		{bytes, 90, backend.MatrixUnits, "7.0 sm_80", "m16n8k32", whole},
		{bytes, 75, backend.MatrixUnits, "6.5 sm_75", "m8n8k16", quarters},
		{bytes, 90, 0, "6.0 sm_70", "", ""},
		{bytes, 61, backend.MatrixUnits, "6.0 sm_61", "", ""},
		{bytes, 60, backend.MatrixUnits, "6.0 sm_50", "", ""},
	} {
		t.Run(fmt.Sprint(c.capability, c.shape), func(t *testing.T) {
			m := compile(t, sources.Package{Path: "p", Files: []sources.File{{Name: "p_kernel.go", Text: c.source}}}, nil)
			text, err := m.On(c.units).PTX(backend.PTXTarget{Capability: c.capability})
			must(t, err)
			if version, target, _ := strings.Cut(c.header, " "); !strings.Contains(text, ".version "+version+"\n.target "+target+"\n") {
				t.Errorf("the module is not for %s:\n%.200s", c.header, text)
			}
			if got, want := productsIn(text), strings.ReplaceAll(c.products, "#", c.shape); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
			needAssembler(t)
			assemble(t, text)
		})
	}
}

func TestTilesAssembleUnderAnyLimitOnRegisters(t *testing.T) {
	needAssembler(t)
	for _, options := range []string{"group=32 registers=32", "group=1024 registers=32", "group=1024", ""} {
		source := strings.Replace(fmt.Sprintf(tileSource, "float64", "float64", "TileFMA"), "group=32", options, 1)
		m := compile(t, sources.Package{Path: "p", Files: []sources.File{{Name: "p_kernel.go", Text: source}}}, nil)
		text, err := m.On(backend.MatrixUnits).PTX(backend.PTXTarget{Capability: 90})
		must(t, err)
		t.Run(options, func(t *testing.T) { assemble(t, text) })
	}
}
