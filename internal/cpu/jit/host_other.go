//go:build !amd64 && !arm64

package jit

import (
	"runtime"

	"github.com/lockstep-go/lockstep/internal/cpu/jit/frame"
)

var hostSets map[Set]hostSet

func enter(*frame.Header, int64) uintptr { panic("jit: no code can exist for " + runtime.GOARCH) }
