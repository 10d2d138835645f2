package cluster

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
)

const stray = `package p

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:kernel
func stray(t kernel.Thread, x []uint8) { x[t.X()+1] = 1 }
`

// Another goroutine may wait for the stream between a round's reads and its event.
func TestSpoiltDataIsNotSent(t *testing.T) {
	s := devicetest.Open(t, "cpu:reference").Stream()
	program, buildErr := s.Device().Build(t.Context(), lockstep.GoSource("p.go", stray))
	kernel, kernelErr := program.Kernel("stray")
	x, err := lockstep.Alloc[byte](s, 1)
	if err := errors.Join(buildErr, kernelErr, err, kernel.Launch(s, lockstep.Grid(1), x)); err != nil {
		t.Fatal(err)
	}
	err = RunLocal(t.Context(), 1, func(ctx context.Context, c *Comm) error {
		return c.collective(ctx, s, "Test", "", func(k *call) {
			var r round
			r.download(k, []message{{data: x}}, nil, 0, fewChunk)
			_ = s.Sync(ctx)
			r.staged, err = s.Record()
			k.Note(err)
			if r.post(k); len(r.requests) > 0 {
				t.Error("it was sent")
			}
		})
	})
	if !strings.Contains(fmt.Sprint(err), "index 1 out of range") {
		t.Errorf("got %v", err)
	}
}
