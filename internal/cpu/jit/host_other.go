//go:build !amd64

package jit

import (
	"errors"
	"runtime"

	"github.com/lockstep-go/lockstep/internal/cpu/jit/emit"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/frame"
)

func hostISA() (emit.ISA, error) { return nil, errors.New("there is no JIT for " + runtime.GOARCH) }

func enter(*frame.Header, int64) uintptr { panic("jit: no code can exist for " + runtime.GOARCH) }
