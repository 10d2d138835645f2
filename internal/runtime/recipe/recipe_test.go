package recipe_test

import (
	"math"
	"reflect"
	"testing"
	"testing/fstest"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/recipe"
	rt "github.com/lockstep-go/lockstep/internal/testing/runtimetest"
)

func def(name string, value any) recipe.Definition {
	return recipe.Definition{Name: name, Value: recipe.LiteralOf(reflect.ValueOf(value))}
}

func TestNativeSource(t *testing.T) {
	r := recipe.Text(backend.OpenCLC, `a "k".cl`, "\uFEFFbody")
	for name, value := range map[string]any{"A": -3, "B": uint8(4), "C": float32(0.1), "D": 0.1, "E": true, "F": "float4", "G": math.MinInt64} {
		rt.OK(t, r.Own.Define(def(name, value)))
	}
	rt.OK(t, r.Defaults.Define(def("A", 9)), r.Defaults.Define(def("H", 1)), r.Defaults.AddPrelude("first"), r.Own.AddPrelude("second"))
	rt.Equal(t, "text", rt.Must(r.NativeSource()).Text, `#define A (-3)
#define B 4u
#define C 1e-01f
#define D 1e-01
#define E 1
#define F float4
#define G (-9223372036854775807 - 1)
#define H 1
#line 1 "prelude"
first
second

#line 1 "a \"k\".cl"
body`)

	r.Language = backend.PTX
	_, err := r.NativeSource()
	rt.Fails(t, err, errs.ErrArgument, "no preprocessor")
}

func TestSettingsRefuseWhatWouldNotStayText(t *testing.T) {
	var s recipe.Settings
	for _, err := range []error{
		s.Define(def("A B", 1)), s.Define(def("A", math.NaN())), s.Define(def("A", math.Inf(1))),
		s.Define(def("A", "1\n#error")), s.Define(def("A", "1 /*")), s.Define(def("A", `1 \ `)),
		s.AddHeader("../a.h", ""), s.AddHeader(`a".h`, ""), s.AddPrelude("\x00"),
	} {
		rt.Fails(t, err, errs.ErrArgument)
	}
}

func TestAddingToACopyLeavesTheOriginal(t *testing.T) {
	var s recipe.Settings
	rt.OK(t, s.Define(def("A", 1)), s.AddHeader("a.h", "1"))
	other := s
	rt.OK(t, other.Define(def("A", 2)), other.AddHeader("a.h", "2"))
	rt.Equal(t, "the original", []string{s.Constants()["A"].String(), s.Headers["a.h"]}, []string{"1", "1"})
}

func TestSelfContained(t *testing.T) {
	known := []backend.Header{{Name: "a.h"}}
	for _, c := range []struct {
		src  backend.Source
		want bool
	}{
		{backend.Source{Text: `#include "a.h"`, Headers: known}, true},
		{backend.Source{Text: `#include "b.h"`, Headers: known}, false},
		{backend.Source{Text: "#include NAME", Headers: known}, false},
		{backend.Source{Headers: []backend.Header{{Name: "a.h", Text: "#include <b.h>"}}}, false},
		{backend.Source{Options: []string{"--pre-include=b.h"}}, false},
	} {
		c.src.Language = backend.CUDA
		if recipe.SelfContained(c.src) != c.want {
			t.Errorf("%+v: want %v", c.src, c.want)
		}
	}
}

func TestRead(t *testing.T) {
	files := fstest.MapFS{"a.go": {}, "b.go": {}, "k.CU": {Data: []byte(`#include "k.h"`)}, "k.h": {}, "wide.cl": {Data: []byte("k\x00")}}
	rt.Equal(t, "Go files", len(rt.Must(recipe.Read(files.Open, []string{"a.go", "b.go"})).Package.Files), 2)
	r := rt.Must(recipe.Read(files.Open, []string{"k.CU"}))
	rt.Equal(t, "language", r.Language, backend.CUDA)
	rt.Equal(t, "headers", len(r.Own.Headers), 1)
	for refusal, names := range map[string][]string{"no files": nil, "must end in": {"k.h"}, "several files": {"a.go", "k.CU"}, "UTF-16": {"wide.cl"}} {
		_, err := recipe.Read(files.Open, names)
		rt.Fails(t, err, errs.ErrArgument, refusal)
	}
}
