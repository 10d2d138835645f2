package strict

import (
	"reflect"
	"strings"
	"unsafe"

	"github.com/lockstep-go/lockstep/internal/testing/randkernel/trial"
)

// newParams returns variables for the parameters of fn, and their parts after the
// thread: one for each [trial.Arg].
func newParams(fn reflect.Type) (params, parts []reflect.Value) {
	for t := range fn.Ins() {
		params = append(params, reflect.New(t).Elem())
	}
	for _, p := range params[1:] {
		parts = appendParts(parts, p)
	}
	return params, parts
}

// appendParts takes apart the structs that hold slices, which alone have no name.
func appendParts(parts []reflect.Value, v reflect.Value) []reflect.Value {
	if v.Kind() != reflect.Struct || v.Type().Name() != "" {
		return append(parts, v)
	}
	for _, field := range v.Fields() {
		parts = appendParts(parts, settable(field))
	}
	return parts
}

func settable(field reflect.Value) reflect.Value {
	return reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()
}

// dataOf returns a view's slice, and any other part as it is.
func dataOf(part reflect.Value) reflect.Value {
	if strings.HasPrefix(part.Type().Name(), "View") {
		return settable(part.FieldByName("data"))
	}
	return part
}

// setAxes gives a view its shape. Reflection cannot call the generic constructors.
func setAxes(view reflect.Value, arg trial.Arg) {
	axes := unsafe.Slice((*[2]int)(view.FieldByName("axes").Addr().UnsafePointer()), len(arg.Dims))
	for k, n := range arg.Dims {
		axes[k] = [2]int{n, arg.Strides[k]}
	}
}
