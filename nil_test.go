package lockstep_test

import (
	"context"
	"go/ast"
	"go/parser"
	"go/token"
	"io"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
)

// exported has each function of the package, and a nil pointer to each type.
var exported = map[string]any{
	"Adopt": lockstep.Adopt[int32], "Alloc": lockstep.Alloc[int32], "AllocHost": lockstep.AllocHost[int32],
	"AllocUninitialized": lockstep.AllocUninitialized[int32],
	"Backends":           lockstep.Backends, "BufferArg": lockstep.BufferArg[int32], "BuildAll": lockstep.BuildAll,
	"CUDASource": lockstep.CUDASource, "CacheDir": lockstep.CacheDir, "Copy": lockstep.Copy[int32],
	"Copy2D": lockstep.Copy2D[int32], "Defaults": lockstep.Defaults, "Define": lockstep.Define[int],
	"Devices": lockstep.Devices, "Download": lockstep.Download[int32], "Emulate": lockstep.Emulate, "Exported": lockstep.Exported,
	"Fill": lockstep.Fill[int32], "FirstOf": lockstep.FirstOf, "Flags": lockstep.Flags,
	"ForeignContext": lockstep.ForeignContext, "GoSource": lockstep.GoSource, "Grid": lockstep.Grid,
	"Header": lockstep.Header, "Logger": lockstep.Logger, "MemoryLimit": lockstep.MemoryLimit,
	"NewCall": lockstep.NewCall, "NewLauncher": lockstep.NewLauncher, "NewStridedView": lockstep.NewStridedView[int32, [2]int],
	"NewView2": lockstep.NewView2[int32], "NewView3": lockstep.NewView3[int32], "NewView4": lockstep.NewView4[int32],
	"Open": lockstep.Open, "OpenCLSource": lockstep.OpenCLSource, "Output": lockstep.Output, "PTXSource": lockstep.PTXSource,
	"PickView1": lockstep.PickView1[int32], "PickView2": lockstep.PickView2[int32], "PickView3": lockstep.PickView3[int32],
	"Prelude": lockstep.Prelude, "Profiling": lockstep.Profiling, "Programs": lockstep.Programs,
	"Read": lockstep.Read[int32], "ReadAsync": lockstep.ReadAsync[int32], "Rebind": lockstep.Rebind[int32],
	"RebindHost": lockstep.RebindHost[int32], "Registered": lockstep.Registered, "Reinterpret": lockstep.Reinterpret[byte, int32],
	"Signatures": lockstep.Signatures, "SourceFS": lockstep.SourceFS, "SourceFile": lockstep.SourceFile,
	"Transfer": lockstep.Transfer[int32], "TypeArg": lockstep.TypeArg[int32], "Upload": lockstep.Upload[int32],
	"ValueArg": lockstep.ValueArg[int32], "ViewArg": lockstep.ViewArg[int32, [2]int], "Wrap": lockstep.Wrap[int32],
	"Write": lockstep.Write[int32], "WriteAsync": lockstep.WriteAsync[int32],

	"BackendStatus": (*lockstep.BackendStatus)(nil), "Buffer": (*lockstep.Buffer[int32])(nil), "BuildError": (*lockstep.BuildError)(nil),
	"Call": (*lockstep.Call)(nil), "Definition": (*lockstep.Definition)(nil), "Device": (*lockstep.Device)(nil),
	"DeviceInfo": (*lockstep.DeviceInfo)(nil), "Event": (*lockstep.Event)(nil), "FaultError": (*lockstep.FaultError)(nil),
	"Graph": (*lockstep.Graph)(nil), "HostBuffer": (*lockstep.HostBuffer[int32])(nil), "Instance": (*lockstep.Instance)(nil),
	"Kernel": (*lockstep.Kernel)(nil), "KernelProfile": (*lockstep.KernelProfile)(nil), "Launcher": (*lockstep.Launcher)(nil),
	"Local": (*lockstep.Local)(nil), "MemoryUsage": (*lockstep.MemoryUsage)(nil), "OpenOption": (*lockstep.OpenOption)(nil),
	"Origin": (*lockstep.Origin)(nil), "Profile": (*lockstep.Profile)(nil), "Program": (*lockstep.Program)(nil),
	"RaceError": (*lockstep.RaceError)(nil), "Shape": (*lockstep.Shape)(nil), "Signature": (*lockstep.Signature)(nil),
	"Source": (*lockstep.Source)(nil), "SourceError": (*lockstep.SourceError)(nil), "Stream": (*lockstep.Stream)(nil),
	"View": (*lockstep.View[int32, [2]int])(nil), "View1": (*lockstep.View1[int32])(nil), "View2": (*lockstep.View2[int32])(nil),
	"View3": (*lockstep.View3[int32])(nil), "View4": (*lockstep.View4[int32])(nil),
	"WarmOptions": (*lockstep.WarmOptions)(nil), "WarmProgress": (*lockstep.WarmProgress)(nil),
}

// declared returns the package's exported functions, and its types that are no interfaces.
func declared(t *testing.T) (names []string) {
	for _, name := range must(filepath.Glob("*.go")) {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		ok(t, err)
		ast.Inspect(file, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.FuncDecl:
				if n.Recv == nil {
					names = append(names, n.Name.Name)
				}
				return false
			case *ast.TypeSpec:
				if _, is := n.Type.(*ast.InterfaceType); !is {
					names = append(names, n.Name.Name)
				}
			}
			return true
		})
	}
	return slices.DeleteFunc(names, func(name string) bool { return !token.IsExported(name) })
}

func TestNothingPanicsOnNilOrZero(t *testing.T) {
	dev := devicetest.Open(t, "cpu", lockstep.Profiling())
	s, prog := dev.Stream(), must(dev.Build(t.Context(), source(constant("k", "1"))))
	b, host := must(lockstep.Alloc[int32](s, 1)), must(lockstep.AllocHost[int32](dev, 1))
	g := must(s.Capture(func(s *lockstep.Stream) error { return lockstep.ReadAsync(s, host, b) }))
	sound := soundValues{
		dev, s, prog, must(prog.Kernel("k")), b, host, g, must(s.Record()), must(dev.Profile(t.Context())), scaleLauncher,
		must(lockstep.NewView2(b, 1, 1)), lockstep.Grid(1), t.Context(), io.Discard, 1, []int32{1}, []*lockstep.Device{nil},
	}

	names := declared(t)
	equal(t, "names in the table", len(exported), len(names))
	for _, name := range names {
		v := reflect.ValueOf(exported[name])
		switch v.Kind() {
		case reflect.Invalid:
			t.Errorf("%s is missing from the table", name)
		case reflect.Func:
			sound.callWithAll(t, name, v, nil, false)
		default:
			for m := range v.Type().Methods() {
				if byValue, is := v.Type().Elem().MethodByName(m.Name); is {
					m = byValue
				}
				sound.callWithAll(t, name+"."+m.Name, m.Func, nil, false)
			}
		}
	}
}

// soundValues stand beside the nil ones, so that a call gets past its first check.
type soundValues []any

// callWithAll calls f with every choice for the arguments after args. One that is
// hollow, a nil object or one that no constructor made, must give an error.
func (sound soundValues) callWithAll(t *testing.T, name string, f reflect.Value, args []reflect.Value, hollow bool) {
	if len(args) == f.Type().NumIn() {
		callOnce(t, name, f, args, hollow)
		return
	}
	with := func(arg reflect.Value, isHollow bool) {
		sound.callWithAll(t, name, f, append(slices.Clip(args), arg), hollow || isHollow)
	}
	param := f.Type().In(len(args))
	switch {
	case param == reflect.TypeFor[lockstep.WarmOptions](): // whose zero value builds every library
		with(reflect.ValueOf(lockstep.WarmOptions{Programs: []string{}}), false)
		return
	case param.Kind() == reflect.Pointer:
		with(reflect.New(param.Elem()), param != reflect.TypeFor[*lockstep.Call]() && param != reflect.TypeFor[*lockstep.Profile]())
	case param.Kind() == reflect.Slice:
		with(reflect.MakeSlice(param, 1, 1), false)
	case param == reflect.TypeFor[lockstep.AnyBuffer]():
		with(reflect.ValueOf((*lockstep.Buffer[int32])(nil)), true)
	}
	with(reflect.Zero(param), param.Kind() == reflect.Pointer || param == reflect.TypeFor[context.Context]())
	for _, v := range sound {
		if reflect.TypeOf(v).AssignableTo(param) && !strings.HasSuffix(name, ".Close") {
			with(reflect.ValueOf(v), false)
		}
	}
}

func callOnce(t *testing.T, name string, f reflect.Value, args []reflect.Value, hollow bool) {
	defer func() {
		if r := recover(); r != nil {
			t.Errorf("%s%v panics: %v", name, args, r)
		}
	}()
	call := f.Call
	if f.Type().IsVariadic() {
		call = f.CallSlice
	}
	_, method, _ := strings.Cut(name, ".")
	for _, result := range call(args) {
		if hollow && result.Type() == reflect.TypeFor[error]() && result.IsNil() && !slices.Contains([]string{"Close", "Fallback", "Unwrap"}, method) {
			t.Errorf("%s%v gives no error", name, args)
		}
	}
}
