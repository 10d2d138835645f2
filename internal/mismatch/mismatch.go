// Package mismatch says how two slices differ, given their bytes.
//
// Of this module, it imports only fpmode.
package mismatch

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"

	"github.com/lockstep-go/lockstep/internal/fpmode"
)

// Describe returns "" if got and want, which hold elements of a type that a
// buffer can, are equal. Otherwise it counts the elements that differ, and has a
// line for the first difference in each of a few of their parts.
func Describe(name string, elem reflect.Type, got, want []byte) string {
	const shown = 6
	if bytes.Equal(got, want) {
		return ""
	}
	size := int(elem.Size())
	if len(got) != len(want) {
		return fmt.Sprintf("%s has %d elements, want %d", name, len(got)/size, len(want)/size)
	}
	var details string
	var seen []Part
	count, parts := 0, Parts(elem)
	for i := range len(got) / size {
		g, w := got[i*size:][:size], want[i*size:][:size]
		if bytes.Equal(g, w) {
			continue
		}
		count++
		for _, p := range parts {
			if len(seen) < shown && !bytes.Equal(p.In(g), p.In(w)) && !slices.Contains(seen, p) {
				seen = append(seen, p)
				details += fmt.Sprintf("\n\t%s[%d]%s is %s", name, i, p.Path, fpmode.Get(func() string { return p.contrast(p.In(g), p.In(w)) }))
			}
		}
	}
	return fmt.Sprintf("%s differs in %d of %d elements:%s", name, count, len(got)/size, details)
}

// contrast spells two values of the part, and for floats how far apart they are.
func (p Part) contrast(got, want []byte) string {
	text := p.format(got) + ", want " + p.format(want)
	if p.Kind != reflect.Float32 && p.Kind != reflect.Float64 {
		return text
	}
	a, aOK := rank(got)
	b, bOK := rank(want)
	if !aOK || !bOK {
		return text
	}
	return fmt.Sprintf("%s, %d ulp apart", text, uint64(max(a, b)-min(a, b)))
}

// rank returns how many floats lie between one and zero, with its sign, unless it is a NaN.
func rank(float []byte) (n int64, ok bool) {
	sign, infinity := uint64(1<<63), uint64(0x7ff<<52)
	if len(float) == 4 {
		sign, infinity = 1<<31, 0xff<<23
	}
	size := word(float) &^ sign
	if word(float)&sign != 0 {
		return -int64(size), size <= infinity
	}
	return int64(size), size <= infinity
}
