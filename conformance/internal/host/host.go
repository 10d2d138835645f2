// Package host has the conformance cases for the runtime: memory, streams,
// launches and programs, as a host program sees them.
//
// Of this module, it imports only the root package, backend, check, kernel and registry.
package host

import (
	"errors"
	"slices"
	"strings"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/conformance/internal/check"
)

//go:generate go run github.com/lockstep-go/lockstep/internal/cmd/gen

// Cases returns the cases of the runtime.
func Cases() []check.Case {
	return slices.Concat(memoryCases, copyCases, peerCases, poolCases, streamCases, poisonCases, graphCases, profileCases,
		launchCases, viewCases, misuseCases, programCases, nativeCases)
}

// A result is what a call that may fail returned.
type result[V any] struct {
	value V
	err   error
}

func try[V any](value V, err error) result[V] { return result[V]{value, err} }

// or returns the value, or ends the case as [check.T.Must] does.
func (r result[V]) or(t *check.T) V {
	t.Must(r.err)
	return r.value
}

// refused checks that err is of a kind, and mentions each of some phrases.
func refused(t *check.T, what string, err, kind error, phrases ...string) {
	if !errors.Is(err, kind) || slices.ContainsFunc(phrases, func(p string) bool { return !strings.Contains(err.Error(), p) }) {
		t.Errorf("%s gives the error %q, want %q with %q", what, err, kind, phrases)
	}
}

// is checks a value that may differ between devices, and so stays out of the digest.
func is[V comparable](t *check.T, what string, got, want V) {
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

// count returns n numbers that go up from first, and wrap.
func count[E uint8 | int32](first E, n int) []E {
	s := make([]E, n)
	for i := range s {
		s[i] = first + E(i+i/251) // no power of two is a period
	}
	return s
}

// slowSteps keeps even a GPU busy for milliseconds.
const slowSteps = 400_000

// delay queues slow work on s, and returns the buffer that gets churned(slowSteps).
func delay(t *check.T, s *lockstep.Stream) *lockstep.Buffer[int32] {
	out := try(lockstep.Alloc[int32](s, 1)).or(t)
	t.Cleanup(out.Close)
	t.Must(launchChurn(s, lockstep.Grid(1), out, slowSteps))
	return out
}

// holds is [check.Holds] on any stream.
func holds[E any](t *check.T, what string, s *lockstep.Stream, b *lockstep.Buffer[E], want ...E) {
	check.Equal(t, what, try(lockstep.Download(t.Ctx, s, b)).or(t), want)
}
