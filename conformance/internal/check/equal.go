package check

import (
	"reflect"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/hostmem"
	"github.com/lockstep-go/lockstep/internal/mismatch"
)

// Equal records a failure unless got and want have the same bytes, padding
// included. It adds got to the case's digest, so compare only what must be the
// same on every device. E is a type that a buffer can hold.
func Equal[E any](t *T, what string, got, want []E) {
	t.digest.Write(Bytes(got))
	if text := mismatch.Describe(what, reflect.TypeFor[E](), Bytes(got), Bytes(want)); text != "" {
		t.Errorf("%s", text)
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
func Bytes[E any](s []E) []byte { return hostmem.Bytes(s) }
