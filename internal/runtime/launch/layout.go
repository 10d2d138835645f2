package launch

import (
	"reflect"
	"strconv"
	"strings"
	"sync"

	"github.com/lockstep-go/lockstep/internal/runtime/errs"
)

var layouts sync.Map // reflect.Type to string, or to error

// Layout spells t as [backend.Param.Layout] does. It refuses a type that
// means nothing on a device.
func Layout(t reflect.Type) (string, error) {
	switch known, _ := layouts.Load(t); known := known.(type) {
	case string:
		return known, nil
	case error:
		return "", known
	}
	var b strings.Builder
	if bad := spell(&b, t); bad != nil {
		err := errs.Invalid("a device cannot hold a %s: it takes numbers, bools, and arrays and structs of them, and no %s", t, bad.Kind())
		layouts.Store(t, err)
		return "", err
	}
	layouts.Store(t, b.String())
	return b.String(), nil
}

// spell writes the layout of t, or returns the part of it that has none.
func spell(b *strings.Builder, t reflect.Type) (bad reflect.Type) {
	switch kind := t.Kind(); {
	case kind == reflect.Bool || IsNumber(t):
		b.WriteString(kind.String())
	case kind == reflect.Array:
		b.WriteString("[" + strconv.Itoa(t.Len()) + "]")
		return spell(b, t.Elem())
	case kind == reflect.Struct:
		b.WriteString("struct{")
		for i := range t.NumField() {
			if i > 0 {
				b.WriteByte(';')
			}
			if bad := spell(b, t.Field(i).Type); bad != nil {
				return bad
			}
		}
		b.WriteByte('}')
	default:
		return t
	}
	return nil
}

// IsNumber reports whether t is an integer, a float or a complex number.
func IsNumber(t reflect.Type) bool { return reflect.Int <= t.Kind() && t.Kind() <= reflect.Complex128 }
