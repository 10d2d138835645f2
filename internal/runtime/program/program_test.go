package program_test

import (
	"context"
	"errors"
	"reflect"
	"testing"
	"testing/synctest"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/export"
	"github.com/lockstep-go/lockstep/internal/runtime/launch"
	"github.com/lockstep-go/lockstep/internal/runtime/program"
	"github.com/lockstep-go/lockstep/internal/runtime/recipe"
	rt "github.com/lockstep-go/lockstep/internal/testing/runtimetest"
	"github.com/lockstep-go/lockstep/registry"
)

func open(t *testing.T, d *rt.Driver, cacheDir string) *program.Device {
	queues := rt.Open(t, d)
	dev := program.NewDevice(&launch.Device{Info: rt.Info, Queues: queues, Log: queues.Timelines.Log}, recipe.Settings{}, cacheDir)
	t.Cleanup(func() { rt.OK(t, dev.Close()) })
	return dev
}

func native(text string) program.Candidate {
	return program.Candidate{Recipe: recipe.Text(backend.OpenCLC, "k.cl", text)}
}

func build(t *testing.T, dev *program.Device, candidates ...program.Candidate) *program.Program {
	return rt.Must(dev.Build(t.Context(), candidates, recipe.Settings{}))
}

func TestCache(t *testing.T) {
	d := new(rt.Driver)
	dev := open(t, d, t.TempDir())
	origin := func(text string) program.Origin { return build(t, dev, native(text)).Origin() }
	const outside = "#include <outside.h>\na"
	rt.Equal(t, "origins",
		[]program.Origin{origin("a"), origin("a"), origin("b"), origin(outside), origin(outside)},
		[]program.Origin{program.FromSource, program.FromCache, program.FromSource, program.FromSource, program.FromSource})

	d.Reject = func(src backend.Source) error {
		if src.Binary != nil {
			return errors.New("too old")
		}
		return nil
	}
	rt.Equal(t, "origin after a rejected binary", origin("a"), program.FromSource)
}

func TestExportOffersItsSourceLast(t *testing.T) {
	dev := open(t, new(rt.Driver), "")
	r, binary, err := export.Decode(rt.Must(build(t, dev, native("exported")).Export(t.Context())))
	rt.OK(t, err)
	stale := binary
	stale.Key[0]++
	fitting, unfit, unreadable := program.Candidate{Recipe: r, Exported: &binary}, program.Candidate{Recipe: r, Exported: &stale}, program.Candidate{Err: errs.Nil("file")}
	for _, c := range []struct {
		candidates []program.Candidate
		kernel     string
		origin     program.Origin
	}{
		{[]program.Candidate{unreadable, unfit, fitting, native("other")}, "exported", program.FromExport},
		{[]program.Candidate{unfit, native("other")}, "other", program.FromSource},
		{[]program.Candidate{unfit, unreadable}, "exported", program.FromSource},
	} {
		p := build(t, dev, c.candidates...)
		rt.Equal(t, "kernels", p.Kernels(), []string{c.kernel})
		rt.Equal(t, "origin", p.Origin(), c.origin)
	}
	_, err = dev.Build(t.Context(), []program.Candidate{unreadable, native("\x00")}, recipe.Settings{})
	rt.Fails(t, err, errs.ErrArgument, "file is nil", "NUL")
}

func TestClosedProgram(t *testing.T) {
	d := new(rt.Driver)
	p := build(t, open(t, d, ""), native("k"))
	k := rt.Must(p.Kernel(t.Context(), "k"))
	_, err := p.Kernel(t.Context(), "j")
	rt.Fails(t, err, errs.ErrArgument, `only ["k"]`)
	rt.OK(t, k.Ready(), p.Close(), p.Close())
	rt.Fails(t, k.Ready(), errs.ErrClosed, "program")
	rt.Equal(t, "programs", d.Open(), 0)
}

func TestBuildThatNobodyWaitsForIsFreed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		stuck := make(chan struct{})
		d := &rt.Driver{Reject: func(backend.Source) error { cancel(); <-stuck; return nil }}
		_, err := open(t, d, "").Build(ctx, []program.Candidate{native("k")}, recipe.Settings{})
		rt.Fails(t, err, context.Canceled)
		close(stuck)
		synctest.Wait()
		rt.Equal(t, "builds and programs", []int{int(d.Builds.Load()), d.Open()}, []int{1, 0})
	})
}

func TestDefinitionsNameOneBuildInAnyOrder(t *testing.T) {
	p := &registry.Program{Name: "p", Files: []registry.File{{Name: "p_kernel.go", Text: "package p\n\n//lockstep:const\nconst A = 1\n\n//lockstep:const\nconst B = 2\n"}}}
	dev := open(t, new(rt.Driver), "")
	def := func(name string, value int) recipe.Definition {
		return recipe.Definition{Name: name, Value: recipe.LiteralOf(reflect.ValueOf(value))}
	}
	shared := func(defs ...recipe.Definition) *program.Program { return rt.Must(dev.Shared(t.Context(), p, defs)) }
	plain, first, second := shared(), shared(def("A", 3), def("B", 4)), shared(def("A", 4), def("B", 3))
	rt.Equal(t, "A", []string{plain.Constants()["A"].String(), first.Constants()["A"].String(), second.Constants()["A"].String()}, []string{"1", "3", "4"})
	rt.Equal(t, "the same build", shared(def("B", 9), def("A", 3), def("B", 4)) == first, true)

	for i := range program.MaxSpecialised - 1 {
		shared(def("A", i))
	}
	rt.Equal(t, "kept", []bool{shared() == plain, shared(def("A", 3), def("B", 4)) == first, shared(def("A", 4), def("B", 3)) == second}, []bool{true, true, false})
}
