package linalg_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/kernelsrc/linalg"
)

const numberSource = `package demo

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:kernel
func number(t kernel.Thread, m kernel.View2[float32]) {
	m.Set(t.Y(), t.X(), float32(1+t.Y()*m.Len(1)+t.X()))
}
`

func ExampleMatrix_View() {
	dev := must(lockstep.Open("auto"))
	defer dev.Close()
	ctx, s := context.Background(), dev.Stream()
	number := must(must(dev.Build(ctx, lockstep.GoSource("number.go", numberSource))).Kernel("number"))

	m := must(linalg.New[float32](s, 3, 3))
	corner := must(m.Slice(1, 3, 1, 3))
	fmt.Println(number.Launch(s, lockstep.Grid(2, 2), corner.T().View()), must(linalg.Download(ctx, s, m)).Data)
	// Output: <nil> [0 0 0 0 1 3 0 2 4]
}

func TestViewsOfOddMatrices(t *testing.T) {
	dev := devicetest.Open(t, "cpu")
	number := must(must(dev.Build(t.Context(), lockstep.GoSource("number.go", numberSource))).Kernel("number"))
	s := dev.Stream()
	m, closed := must(linalg.New[float32](s, 3, 3)), must(linalg.New[float32](s, 3, 3))
	corner := must(closed.Slice(1, 3, 1, 3))
	if err := closed.Close(); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		m    linalg.Matrix[float32]
		want error
	}{
		{must(m.Slice(3, 3, 1, 3)), nil}, {linalg.Matrix[float32]{}, lockstep.ErrArgument},
		{closed, lockstep.ErrClosed}, {corner, lockstep.ErrClosed},
	} {
		rows, cols := c.m.Dims()
		if err := number.Launch(s, lockstep.Grid(cols, rows), c.m.View()); !errors.Is(err, c.want) {
			t.Errorf("a launch on a %d×%d matrix gives %v, want %v", rows, cols, err, c.want)
		}
	}
}
