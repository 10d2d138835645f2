//go:build !race

package cluster_test

import (
	"errors"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/cluster"
)

// Go's race detector would report this too.
func TestReadingTheHaloMeanwhileIsARace(t *testing.T) {
	err := cluster.RunLocal(t.Context(), 1, play("cpu:check", overlap(0)))
	if _, ok := errors.AsType[*lockstep.RaceError](err); !ok {
		t.Errorf("got %v, want a race", err)
	}
}
