package lockstep

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
)

var layouts sync.Map // reflect.Type to string

// layoutOf spells t as [backend.Param.Layout] does. It refuses a type that
// means nothing on a device.
func layoutOf(t reflect.Type) (string, error) {
	if layout, ok := layouts.Load(t); ok {
		return layout.(string), nil
	}
	var b strings.Builder
	if bad := spell(&b, t); bad != nil {
		return "", invalid("a device cannot hold a %s: it takes numbers, bools, and arrays and structs of them, and no %s", t, bad.Kind())
	}
	layouts.Store(t, b.String())
	return b.String(), nil
}

// spell writes the layout of t, or returns the part of it that has none.
func spell(b *strings.Builder, t reflect.Type) (bad reflect.Type) {
	switch kind := t.Kind(); {
	case kind == reflect.Bool || isNumber(t):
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

func isNumber(t reflect.Type) bool { return reflect.Int <= t.Kind() && t.Kind() <= reflect.Complex128 }

func sizeOf[T any]() int {
	var v T
	return int(unsafe.Sizeof(v))
}

// bytesFor returns the size of n elements, if a device can hold them.
func bytesFor[T any](n int) (int, error) {
	t := reflect.TypeFor[T]()
	if _, err := layoutOf(t); err != nil {
		return 0, err
	}
	size := sizeOf[T]()
	switch {
	case n < 0:
		return 0, invalid("a buffer of negative length %d", n)
	case size == 0:
		return 0, invalid("a buffer of %s, which has no size", t)
	case n > backend.MaxLen/size:
		return 0, fmt.Errorf("%w: no buffer holds %d elements of %s", ErrOutOfMemory, n, t)
	}
	return n * size, nil
}

// asBytes returns the memory of a slice whose elements hold no pointers.
func asBytes[T any](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*sizeOf[T]())
}

// elements is the inverse of asBytes.
func elements[T any](b []byte) []T {
	if len(b) == 0 {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&b[0])), len(b)/sizeOf[T]())
}

func address(b []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(b))) }
