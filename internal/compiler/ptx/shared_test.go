package ptx_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/sources"
)

const ringSource = `package p

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:kernel group=64
func k(t kernel.Thread, count int, in [][4]uint32, out []uint32) {
	ring, sum := kernel.Shared[[2][64][4]uint32](t), uint32(0)
	for n := range count {
		ring[n&1][t.LocalX()] = in[n*64+t.LocalX()]
		for i := range min(n, 64) {
			sum += ring[(n+1)&1][i][n&3]
		}
		t.Barrier()
	}
	out[t.X()] = sum
}`

func TestCopiesIntoARingAreAsynchronousFromAmpere(t *testing.T) {
	m := compile(t, sources.Package{Path: "p", Files: []sources.File{{Name: "p_kernel.go", Text: ringSource}}}, nil)
	must(t, m.AddGPUVariants(t.Context()))
	wide := regexp.MustCompile(`cp\.async\.cg\.shared\.global .*, 16;`)
	for capability, header := range map[int]string{75: ".version 6.0\n.target sm_70", 80: ".version 7.0\n.target sm_80", 90: ".version 7.0\n.target sm_80"} {
		t.Run(fmt.Sprint(capability), func(t *testing.T) {
			text, err := m.PTX(backend.PTXTarget{Capability: capability})
			must(t, err)
			want := capability >= 80
			if !strings.Contains(text, header) || strings.Contains(text, "cp.async") != want || wide.MatchString(text) != want {
				t.Errorf("want %q, and asynchronous copies: %t\n%s", header, want, text)
			}
			needAssembler(t)
			assemble(t, text)
		})
	}
}

const rowsSource = `package p

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:kernel group=32
func k(t kernel.Thread, b []kernel.TileB[kernel.Int8x4], c []kernel.TileC[int32]) {
	rows := kernel.Shared[[16][12]kernel.Int8x4](t)
	a := kernel.LoadTileA(t, func(i, k int) kernel.Int8x4 { return rows[i][k] })
	c[t.X()] = kernel.TileDot4(t, a, b[t.X()], c[t.X()])
}`

func TestOnlyMatrixUnitsLoadWholeFragments(t *testing.T) {
	m := compile(t, sources.Package{Path: "p", Files: []sources.File{{Name: "p_kernel.go", Text: rowsSource}}}, nil)
	must(t, m.AddGPUVariants(t.Context()))
	for _, c := range []struct {
		capability int
		units      backend.Features
		want       bool
	}{{70, backend.MatrixUnits, false}, {75, backend.MatrixUnits, true}, {90, backend.MatrixUnits, true}, {90, 0, false}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			text, err := m.On(c.units).PTX(backend.PTXTarget{Capability: c.capability})
			must(t, err)
			if strings.Contains(text, "ldmatrix") != c.want {
				t.Errorf("want ldmatrix: %t\n%s", c.want, text)
			}
			needAssembler(t)
			assemble(t, text)
		})
	}
}
