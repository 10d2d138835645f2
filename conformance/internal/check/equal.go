package check

import (
	"bytes"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/lockstep-go/lockstep"
)

// Equal records a failure unless got and want have the same bytes, padding
// included. It adds got to the case's digest, so compare only what must be the
// same on every device. E is a type that a buffer can hold.
func Equal[E any](t *T, what string, got, want []E) {
	g, w := Bytes(got), Bytes(want)
	t.digest.Write(g)
	if len(got) != len(want) {
		t.Errorf("%s has %d elements, want %d", what, len(got), len(want))
	} else if !bytes.Equal(g, w) {
		t.Errorf("%s", mismatch(what, reflect.TypeFor[E](), g, w))
	}
}

// Holds is [Equal] for the contents of a buffer.
func Holds[E any](t *T, what string, b *lockstep.Buffer[E], want []E) {
	Equal(t, what, Download(t, b), want)
}

// EqualText is [Equal] for text.
func EqualText(t *T, what, got, want string) {
	t.digest.Write([]byte(got))
	if got != want {
		t.Errorf("%s is %q, want %q", what, got, want)
	}
}

// Bytes returns the memory of s.
func Bytes[E any](s []E) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(reflect.TypeFor[E]().Size()))
}

// mismatch counts the values that differ, and describes the first few, each in
// a different part of the element.
func mismatch(what string, elem reflect.Type, got, want []byte) string {
	const shown = 6
	var details string
	count, seen, parts := 0, map[string]bool{}, Parts(elem)
	for i, size := 0, int(elem.Size()); i*size < len(got); i++ {
		for _, p := range parts {
			g, w := p.In(got[i*size:]), p.In(want[i*size:])
			if bytes.Equal(g, w) {
				continue
			}
			if count++; len(seen) < shown && !seen[p.Path] {
				seen[p.Path] = true
				details += fmt.Sprintf("; [%d]%s is %s, want %s", i, p.Path, p.format(g), p.format(w))
			}
		}
	}
	return fmt.Sprintf("%s differs in %d values%s", what, count, details)
}
