//go:build !unix

package jit

import "testing"

func newArena(testing.TB) arena { return make(arena, 1<<20) }
