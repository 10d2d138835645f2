package mismatch

import (
	"fmt"
	"math"
	"reflect"
	"slices"
)

// A Part is a number, a bool or a stretch of padding within a larger value.
type Part struct {
	Path         string       // such as ".Colour[2]"
	Kind         reflect.Kind // Invalid for padding
	Offset, Size int
}

// Parts divides a type that a buffer can hold. A blank field is padding.
func Parts(t reflect.Type) []Part { return appendParts(nil, t, "", 0) }

func appendParts(parts []Part, t reflect.Type, path string, at int) []Part {
	size := int(t.Size())
	switch t.Kind() {
	case reflect.Array:
		for i := range t.Len() {
			parts = appendParts(parts, t.Elem(), fmt.Sprintf("%s[%d]", path, i), at+i*size/t.Len())
		}
		return parts
	case reflect.Struct:
		end := 0
		padTo := func(offset int) {
			if offset > end {
				parts = append(parts, Part{fmt.Sprintf("%s (padding at %d)", path, end), reflect.Invalid, at + end, offset - end})
			}
		}
		for f := range t.Fields() {
			if f.Name != "_" {
				padTo(int(f.Offset))
				parts = appendParts(parts, f.Type, path+"."+f.Name, at+int(f.Offset))
				end = int(f.Offset + f.Type.Size())
			}
		}
		padTo(size)
		return parts
	case reflect.Complex64:
		return appendParts(parts, reflect.TypeFor[struct{ real, imag float32 }](), path, at)
	case reflect.Complex128:
		return appendParts(parts, reflect.TypeFor[struct{ real, imag float64 }](), path, at)
	default:
		return append(parts, Part{path, t.Kind(), at, size})
	}
}

// In returns the part's bytes, given those of the whole value.
func (p Part) In(value []byte) []byte { return value[p.Offset:][:p.Size] }

func word(b []byte) (w uint64) {
	for _, c := range slices.Backward(b) {
		w = w<<8 | uint64(c)
	}
	return w
}

// format returns the part's value in decimal and in hex.
func (p Part) format(b []byte) string {
	word := word(b)
	hex, spare := fmt.Sprintf("%#0*x", 2*len(b), word), 64-8*len(b)
	switch p.Kind {
	case reflect.Invalid:
		return fmt.Sprintf("% x", b)
	case reflect.Float32:
		return fmt.Sprintf("%v (%s)", math.Float32frombits(uint32(word)), hex)
	case reflect.Float64:
		return fmt.Sprintf("%v (%s)", math.Float64frombits(word), hex)
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		return fmt.Sprintf("%d (%s)", int64(word)<<spare>>spare, hex)
	default:
		return fmt.Sprintf("%d (%s)", word, hex)
	}
}
